package engines

import (
	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Step is what one engine's scrape adds for one policy. The outage among its counts is the engine's own.
type Step struct {
	Name   string
	At     int64
	Counts tally.Engines
	// Held is the requests that it holds.
	Held float64
}

// tellStep passes on counts under the name of the engine that they are of.
func (t *Tracker) tellStep(e *engine, policy int, counts tally.Engines, at int64) {
	if t.OnStep != nil {
		t.OnStep(tally.GroupID{Policy: policy, Group: e.group}, Step{e.name(), at, counts, e.held.Shown})
	}
}

// tellOwnOutage passes on the time in which an engine has not served, since that was last done.
func (t *Tracker) tellOwnOutage(e *engine, at int64) {
	seconds := e.health.TakeOutage().Seconds()
	if seconds == 0 {
		return
	}
	for i := range e.policies.All() {
		counts := tally.NewEngines(t.policies[i].Policy)
		counts.AddTime(seconds, seconds)
		t.tellStep(e, i, counts, at)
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
