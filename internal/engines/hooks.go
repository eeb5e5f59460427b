package engines

import (
	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Step is what one engine's scrape adds for one policy. Any outage in its counts is that engine's, not its group's.
type Step struct {
	Name string
	// From and At are the previous scrape and this one. From is 0 for an engine's first.
	From, At int64
	Counts   tally.Engines
	// Held is the requests that the engine's gauges show.
	Held float64
	// Prefill is true if the engine only prefills, and Stalled if its outage is a stall.
	Prefill, Stalled bool
}

// Work is what one engine was sent and did between two scrapes.
type Work struct {
	*scrape.Delta
	Name string
	// Arrived leaves out the requests that it passed on to a decode engine.
	Arrived float64
	// Prefill is true if the engine only prefills. IsEngine is false for a second set of labels of another engine.
	Prefill, IsEngine bool
}

func (t *Tracker) reportWork(e *engine, d *scrape.Delta, arrived, ended float64) {
	if t.onWork == nil || d.From == 0 {
		return
	}
	w := Work{Delta: d, Name: e.name(), Arrived: arrived, Prefill: e.leg == health.Prefill, IsEngine: e.isEngine()}
	if w.Prefill {
		w.Arrived -= ended
	}
	for i := range e.policies.All() {
		t.onWork(e.groupID(i), w)
	}
}

func (t *Tracker) reportKilled(e *engine, count float64, at int64) {
	if t.OnKilled == nil {
		return
	}
	for i := range e.policies.All() {
		t.OnKilled(e.groupID(i), e.name(), count, at)
	}
}

// reportStep adds the engine's name and load to a step, and passes it to OnStep.
func (t *Tracker) reportStep(e *engine, policy int, step Step) {
	if t.OnStep != nil {
		step.Name, step.Held, step.Prefill = e.name(), e.held.Shown, e.leg == health.Prefill
		t.OnStep(e.groupID(policy), step)
	}
}

// reportOwnOutage reports the time in which the engine has not served since the last such report.
func (t *Tracker) reportOwnOutage(e *engine, at int64, stalled bool) {
	outage := e.health.TakeOutage()
	if outage == 0 {
		return
	}
	for i := range e.policies.All() {
		counts := tally.NewEngines(t.policies[i].Policy)
		counts.AddTime(outage.Seconds(), outage.Seconds())
		t.reportStep(e, i, Step{From: at - int64(outage), At: at, Counts: counts, Stalled: stalled})
	}
}

func (t *Tracker) reportLoss(e *engine, lost, unexplained float64) {
	if t.OnLoss != nil {
		t.OnLoss(e.policies, lost, unexplained)
	}
}
