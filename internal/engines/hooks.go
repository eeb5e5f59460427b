package engines

import (
	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Step is what one engine's scrape adds for one policy. The outage among its counts is the engine's own.
type Step struct {
	Name string
	// From is when the time that it tells of began; 0 for a first look.
	From, At int64
	Counts   tally.Engines
	// Held is the requests that it holds.
	Held float64
	// Prefill tells that it only prefills, and Stalled that its outage is a stall.
	Prefill, Stalled bool
}

// Work is what one engine was sent and did between two scrapes.
type Work struct {
	*scrape.Delta
	Name string
	// Arrived leaves out the requests that it passed on to a decode engine.
	Arrived float64
	// Prefill tells that it only prefills, and IsEngine that it is not just more labels of another.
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
		t.onWork(tally.GroupID{Policy: i, Group: e.group}, w)
	}
}

func (t *Tracker) reportKilled(e *engine, count float64, at int64) {
	if t.OnKilled == nil {
		return
	}
	for i := range e.policies.All() {
		t.OnKilled(tally.GroupID{Policy: i, Group: e.group}, e.name(), count, at)
	}
}

// reportStep passes on counts under the name of the engine that they are of.
func (t *Tracker) reportStep(e *engine, policy int, step Step) {
	if t.OnStep != nil {
		step.Name, step.Held, step.Prefill = e.name(), e.held.Shown, e.leg == health.Prefill
		t.OnStep(tally.GroupID{Policy: policy, Group: e.group}, step)
	}
}

// reportOwnOutage passes on the time in which an engine has not served, since that was last done.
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

// asReplica says how an engine stands, with so many requests overdue.
func (e *engine) asReplica(overdue float64) tally.Replica {
	level := func(role source.Role) *float64 {
		if !e.last.Levels[role].Known {
			return nil
		}
		return new(e.last.Levels[role].Value)
	}
	r := tally.Replica{
		Name: e.name(), Prefill: e.leg == health.Prefill, Overdue: overdue,
		Running: level(source.Running), Waiting: level(source.Waiting), KVUsage: level(source.KVUsage),
	}
	switch {
	case e.health.State == tally.Stalled:
		r.Trouble = tally.IsStalled
	case e.health.IsDead():
		r.Trouble = tally.IsDown
	case overdue > 0:
		r.Trouble = tally.Starved
	}
	return r
}
