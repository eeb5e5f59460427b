package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func TestRequestsThatNeverEndedAndStalledEnginesAreReported(t *testing.T) {
	p, err := policy.ParseFlags([]string{"server.ttft:500"})
	require.NoError(t, err)
	engines := tally.NewEngines(p)
	engines.AddResults([tally.NumResults]float64{tally.Finished: 60}, true)
	engines.AddObservations(0, 60, 0, 0)
	engines.AddKilled(5)
	engines.AddDemand(15, 0)
	run := []*eval.Evaluation{{
		Policy: p, Population: eval.EngineMetrics, Latencies: make([]eval.Distribution, 1),
		Figures: tally.Figures{Requests: tally.NewRequests(p), Engines: &engines, Now: tally.Condition{Overdue: 20, Stalled: []string{"pod0"}}},
	}}
	var text, json strings.Builder
	require.NoError(t, Text(&text, "run", run))
	assert.Regexp(t, `(?s)60.0% to 75.0%.*Turned away +up to 15.*Killed +up to 5.*Overdue +20.*stalled \(pod0\)`, text.String())
	require.NoError(t, JSON(&json, run))
	assert.Contains(t, json.String(), `"overdue":20,"killed":5,"turned_away":15`)
	assert.Contains(t, json.String(), `"gate_obstacles":["1 engine is stalled (pod0)"]`)
}
