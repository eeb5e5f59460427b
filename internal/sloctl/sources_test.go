package sloctl

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const (
	edgeSpan = `{"name":"proxy","start_unix_ns":1000000000,"end_unix_ns":3000000000,"attributes":{"edge.ttft_ms":"%d"}}` + "\n"
	edgePage = "# TYPE %[1]s histogram\n%[1]s_bucket{le=\"0.5\"} 8\n%[1]s_bucket{le=\"+Inf\"} 10\n%[1]s_count 10\n"
)

func TestUnknownTelemetryIsNamedWithAnEntryThatReadsIt(t *testing.T) {
	for name, c := range map[string]struct{ input, key, want string }{
		"spans":            {fmt.Sprintf(edgeSpan+edgeSpan, 200, 700), "client.ttft", "50.0%"},
		"a histogram":      {fmt.Sprintf(edgePage, "edge_ttft_seconds"), "server.ttft", "80.0%"},
		"an engine's name": {fmt.Sprintf(edgePage, "time_to_first_token_seconds"), "server.ttft", "80.0%"},
	} {
		unknown := sloctl(t, c.input, "eval --slo "+c.key+":500 -")
		assert.NotContains(t, unknown.stdout, "write server.ttft", name)
		entries := regexp.MustCompile(`sources: \[.*`).FindAllString(unknown.stderr, -1)
		require.Len(t, entries, 1, name)

		config := fixture.Write(t, "collector.yaml", "processors: {slo: {policies: [{name: p, criteria: {"+c.key+": 500ms}}], "+entries[0]+"}}")
		declared := sloctl(t, c.input, "eval --config "+config+" -")
		assert.Contains(t, declared.stdout, c.want, name)
		assert.NotContains(t, declared.stderr, "no source takes", name)
	}
}

func TestTheHintNamesTheBoundaryThatTheInputHas(t *testing.T) {
	assert.Contains(t, sloctl(t, "", "eval --slo ttft:500 @captures/steady/spans.jsonl.gz").stdout, "write server.ttft")
	assert.Contains(t, sloctl(t, "", "eval --slo server.ttft:500 @faults/client-spans").stderr, "client.ttft")
}

func TestRecordedRunsHaveNothingUnclaimed(t *testing.T) {
	assert.NotContains(t, sloctl(t, "", "eval --slo e2e:500 @captures/clients @captures/untidy @captures/edge-v0 @faults/unprefixed").stderr, "no source takes")
}
