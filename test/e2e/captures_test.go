//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
)

type figures = map[string]float64

func policyOf(criteria string) string {
	return "processors: {slo: {policies: [{name: p, criteria: {" + criteria + "}}]}}"
}

// The known answers of testdata/README.md.
var captures = []struct {
	run, criteria        string
	met, missed, unknown float64
	more                 figures
}{
	{"steady", "server.ttft: 150ms, server.e2e: 4.5s", 216, 85, 0, figures{
		"slo.tokens slo.outcome=met gen_ai.token.type=output":                             25910,
		"slo.criterion.requests slo.criterion.key=server.ttft slo.criterion.outcome=pass": 244,
	}},
	{"steady", "server.ttft: 150ms, server.e2e: 4.5s, server.tpot: 27ms", 193, 108, 0, nil},
	{"overload", "server.ttft: 2s, server.e2e: 15s, server.queue: 200ms", 28, 373, 0, nil},
	{"incident", "server.e2e: 8s", 328, 0, 0, nil},
	{"edge", "server.ttft: 500ms, server.e2e: 8s", 88, 3, 0, nil},
	{"edge-v0", "server.ttft: 500ms, server.e2e: 8s", 61, 3, 27, nil},
	{"edge-embed", "server.ttft: 500ms, server.e2e: 8s", 15, 0, 0, nil},
}

func TestCapturesGiveTheKnownAnswers(t *testing.T) {
	for _, c := range captures {
		for _, protocol := range []string{"grpc", "http"} {
			t.Run(fmt.Sprint(c.run, " ", c.met, " ", protocol), func(t *testing.T) {
				t.Parallel()
				s := collectortest.New(t).Start(collectortest.Base, policyOf(c.criteria))
				for _, batch := range fixture.Batches(t, c.run) {
					if protocol == "grpc" {
						s.Send(batch)
					} else {
						s.Post(batch)
					}
				}
				s.Stop()
				s.Await(figures{"slo.requests slo.outcome=met": c.met, "slo.requests slo.outcome=missed": c.missed, "slo.requests slo.outcome=unknown": c.unknown})
				s.Await(c.more)
				verdicts := figures{"criteria_met": 0, "criteria_missed": 0, "unknown": 0}
				for _, span := range s.Spans() {
					verdicts[metricsink.Texts(span.Attributes())["slo.verdict"]]++
				}
				assert.Equal(t, figures{"criteria_met": c.met, "criteria_missed": c.missed, "unknown": c.unknown}, verdicts)
			})
		}
	}
}

func TestReplaySplitsWhatIsTooLargeForOneExport(t *testing.T) {
	t.Parallel()
	padding := strings.Repeat("x", 1000)
	spans, err := (&ptrace.ProtoMarshaler{}).MarshalTraces(fixture.Spans(3001, fixture.Attributes{fixture.TTFT: 0.1, "a": padding}, fixture.Attributes{fixture.TTFT: 0.9, "a": padding}))
	require.NoError(t, err)
	page := "vllm:num_requests_running 4\n"
	for i := range 5000 {
		page += fmt.Sprintf("other_%d{a=%q} 1\n", i, padding)
	}
	s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick, policyOf(ttftLimit), dropTraces)
	collectortest.Sloctl(t, "replay", "--endpoint", s.GRPC, fixture.Write(t, "spans", string(spans)), fixture.Write(t, "page", page))
	s.Await(ofEach(3001))
	s.Await(figures{"slo.engine.load slo.engine.state=running": 4, "other_0": 1, "other_4999": 1})
}

func TestReplayEndsNowAndCountsAgain(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick, policyOf(captures[0].criteria))
	const spans = "testdata/captures/steady/spans.jsonl.gz"
	collectortest.Sloctl(t, "replay", "--endpoint", s.GRPC, spans)
	s.Await(figures{"slo.requests": 301, "slo.attainment slo.window=5m slo.bound=lower": 216.0 / 301})
	assert.InDelta(t, 2.7, s.Metrics.Sum("slo.goodput.requests slo.window=5m slo.bound=lower"), 0.5, "216 requests in about 80 s")
	collectortest.Sloctl(t, "replay", "--endpoint", s.GRPC, "--speed", "200", spans)
	s.Await(figures{"slo.requests": 602})
}
