//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// evalFigures returns sloctl's answer as the queries that should give it live.
func evalFigures(t *testing.T, args ...string) figures {
	var got struct {
		Met, Missed, Unknown float64
		PerCriterion         map[string]figures `json:"per_criterion"`
		Details              struct {
			Causes figures
			Engine struct{ Finished, Abandoned float64 }
		}
	}
	output := collectortest.Sloctl(t, append([]string{"eval", "--json"}, args...)...)
	require.Equal(t, 1, strings.Count(output, "\n"))
	require.NoError(t, json.Unmarshal([]byte(output), &got))
	want := figures{
		"slo.requests slo.outcome=met": got.Met, "slo.requests slo.outcome=missed": got.Missed, "slo.requests slo.outcome=unknown": got.Unknown,
		"slo.engine.requests slo.engine.result=finished": got.Details.Engine.Finished, abandoned: got.Details.Engine.Abandoned,
	}
	for key, counts := range got.PerCriterion {
		for _, outcome := range []string{"pass", "fail", "not_applicable", "unknown"} {
			want["slo.criterion.requests slo.criterion.key="+key+" slo.criterion.outcome="+outcome] = counts[outcome]
		}
	}
	for cause, count := range got.Details.Causes {
		want["slo.misses slo.cause="+cause] = count
	}
	return want
}

// The Collector also writes what it took with the file exporter, and that must give the same again.
func TestEvalAndTheCollectorAgreeOnEveryCapture(t *testing.T) {
	for i, c := range captures {
		t.Run(fmt.Sprint(c.run, c.met), func(t *testing.T) {
			t.Parallel()
			folder, exported := "testdata/captures/"+c.run, filepath.Join(t.TempDir(), "exported")
			config := policyOf(c.criteria)
			s := collectortest.New(t).Start(collectortest.Base, config, fmt.Sprintf(`
exporters: {file: {path: %q, %s}}
service: {pipelines: {traces: {exporters: [file]}, metrics: {exporters: [file, otlp_grpc]}}}`,
				exported, []string{"format: json", "format: proto", "format: proto, compression: zstd"}[i%3]))
			collectortest.Sloctl(t, "replay", "--endpoint", s.GRPC, folder)
			s.Stop()
			flags := []string{"--by", "none", "--config", fixture.Write(t, "config.yaml", config)}
			want := evalFigures(t, append(flags, folder)...)
			assert.Equal(t, c.met, want["slo.requests slo.outcome=met"])
			s.Await(want)
			assert.Equal(t, want, evalFigures(t, append(flags, exported)...))
		})
	}
}
