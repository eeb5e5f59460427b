package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// honestAnswers gives the truth in every view.
func honestAnswers(run *fleetsim.Run) answers {
	said := answers{askedEval: true, exitCode: exitPassed}
	attainment := truthOf(run, statusView, allModels).attainment()
	verdicts := map[view]string{statusView: stateOK, evalView: gatePassed}
	if attainment < run.Scenario.Policy.Target {
		verdicts = map[view]string{statusView: stateFailing, evalView: gateFailed}
		said.exitCode = exitFailed
	}
	for _, v := range []view{metricsView, statusView, evalView} {
		for _, model := range scopes(run.Scenario) {
			said.readings = append(said.readings, reading{View: v, Model: model, Verdict: verdicts[v], Lower: &attainment, Upper: &attainment})
		}
	}
	return said
}

func TestEachInvariantCatchesItsLie(t *testing.T) {
	s := fleetsim.Default()
	calm := fleetsim.Simulate(s)
	s.Faults = []fault{{Kind: fleetsim.Starvation, At: 2 * time.Minute}}
	starved := fleetsim.Simulate(s)
	require.Empty(t, judge(calm, honestAnswers(calm)).violations)
	require.Empty(t, judge(starved, honestAnswers(starved)).violations)

	in := func(v view, lie func(*reading)) func(*answers) {
		return func(said *answers) {
			for i := range said.readings {
				if said.readings[i].View == v {
					lie(&said.readings[i])
				}
			}
		}
	}
	for _, c := range []struct {
		invariant string
		run       *fleetsim.Run
		lie       func(*answers)
	}{
		{"the lower bound is not above the truth", starved, in(evalView, func(r *reading) { r.Lower = new(*r.Lower + 0.03) })},
		{"the upper bound is not below the truth", calm, in(metricsView, func(r *reading) { r.Upper = new(0.999) })},
		{"no failing run passes", starved, in(statusView, func(r *reading) { r.Verdict = stateOK })},
		{"no healthy run fails", calm, in(evalView, func(r *reading) { r.Verdict = gateFailed })},
		{"a healthy run with no doubt passes", calm, in(evalView, func(r *reading) { r.Verdict = "undecided" })},
		{"plain misses lower the upper bound", starved, in(evalView, func(r *reading) { r.Upper = new(1.0) })},
		{"no count is invented: abandoned", calm, in(statusView, func(r *reading) { r.Counts.Abandoned = 1 })},
		{"no count is invented: killed", calm, in(metricsView, func(r *reading) { r.Counts.Killed = 1 })},
		{"no count is invented: outage", calm, in(evalView, func(r *reading) { r.Counts.OutageSeconds = 1 })},
		{"the gauges and the status agree", calm, in(metricsView, func(r *reading) { r.Lower = nil })},
		{"eval and the status agree", calm, in(evalView, func(r *reading) { r.Lower = new(0.99) })},
		{"each model has one group", calm, in(evalView, func(r *reading) { r.Model = unnamedModel })},
		{"the exit code is the worst gate's", starved, func(said *answers) { said.exitCode = exitPassed }},
		{"a healthy run is never failing on the way", calm, func(said *answers) { said.firstAlarm = "at 1m0s" }},
		{"a minute of silence is not ok", calm, func(said *answers) { said.stateInSilence = stateOK }},
	} {
		said := honestAnswers(c.run)
		c.lie(&said)
		assert.Contains(t, judge(c.run, said).result().broken, c.invariant)
	}
}
