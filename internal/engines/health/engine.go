package health

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/stored"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Engine is the health of one engine.
type Engine struct {
	State tally.Health
	// At is its last scrape, answered or not, and AnsweredAt the last that it answered.
	At, AnsweredAt int64
	// KnownUntil is the end of its last Spell. A stall is known only in hindsight, so this may lag behind At.
	KnownUntil int64
	// Gone is true once its target was removed. MaybeStalled and Unscraped are as in tally.Condition.
	Gone, MaybeStalled, Unscraped bool

	// progressAt is when it last worked or restarted. aliveAt is that, or when it last held no request.
	aliveAt, progressAt int64
	// waitedAt is when a client last gave up on it since progressAt, or 0.
	waitedAt int64
	holding  bool
	// outage is the time in which it did not serve, since TakeOutage.
	outage time.Duration
	// arrived is the requests since KnownUntil.
	arrived       float64
	failedScrapes int
	firstFailedAt int64
}

// Vitals are what one answered scrape shows.
type Vitals struct {
	At        int64
	Restarted bool
	// Worked is true if it made tokens, showed its work in another way, or has no counter that could show it.
	Worked bool
	// Holds is true if it certainly holds a request, and MayHold if it may. GaugesShowLoad takes its gauges as they stand.
	Holds, MayHold, GaugesShowLoad bool
	// ClientGaveUp is true if a client left after waiting.
	ClientGaveUp bool
	// Arrived is the requests since the scrape before.
	Arrived float64
}

// Spell is a stretch of time in which an engine served, or did not. It may be empty.
type Spell struct {
	From, To int64
	Served   bool
	// Arrived is the requests that it was seen to get.
	Arrived float64
	// Recovered is true if it works again without a restart, so that it may have counted all that it was sent.
	Recovered bool
}

// closeSpell returns the spell from KnownUntil to the given time, and starts the next one there.
func (e *Engine) closeSpell(until int64, served bool) Spell {
	s := Spell{From: e.KnownUntil, To: max(e.KnownUntil, until), Served: served, Arrived: e.arrived}
	e.KnownUntil, e.arrived = s.To, 0
	if !served {
		e.outage += time.Duration(s.To - s.From)
	}
	return s
}

// TakeOutage returns how long it has not served since the last call.
func (e *Engine) TakeOutage() time.Duration {
	outage := e.outage
	e.outage = 0
	return outage
}

// Answered records a scrape that the engine answered. The spell is empty while it is too soon to tell a stall.
func (e *Engine) Answered(v Vitals, stallAfter time.Duration) (s Spell) {
	if e.At == 0 || e.Gone {
		*e = Engine{KnownUntil: v.At, progressAt: v.At}
	}
	e.arrived += v.Arrived
	if v.ClientGaveUp && !v.Worked {
		e.waitedAt = v.At
	}
	if v.Worked || v.Restarted {
		e.progressAt, e.waitedAt = v.At, 0
	}
	// A hung engine's gauges do not show new requests, but their clients are seen to leave.
	// Once it is stalled, any load in the gauges keeps it so.
	clientsLeave := e.waitedAt != 0 && time.Duration(v.At-e.waitedAt) < stallAfter
	wasStalled := e.State == tally.Stalled
	holding := v.Holds || clientsLeave || (wasStalled && v.GaugesShowLoad)
	// One failed scrape is no outage.
	wasOut := wasStalled || v.Restarted || (e.failedScrapes > 1 && !e.Unscraped)

	e.State = tally.Serving
	switch {
	case e.progressAt == v.At, !holding, !e.holding: // It worked, or had nothing to do at one end of the step.
		e.aliveAt = v.At
		s = e.closeSpell(v.At, !wasOut)
	case time.Duration(v.At-e.aliveAt) >= stallAfter:
		e.State = tally.Stalled
		s = e.closeSpell(v.At, false)
	case wasOut: // It holds requests and has yet to make a token, so its outage goes on.
		s = e.closeSpell(v.At, false)
	}
	s.Recovered = wasOut && !v.Restarted && v.Worked
	e.MaybeStalled = !holding && v.MayHold && time.Duration(v.At-e.progressAt) >= stallAfter
	e.At, e.AnsweredAt = v.At, v.At
	e.holding, e.failedScrapes, e.Unscraped = holding, 0, false
	return s
}

// Failed records a scrape that the engine did not answer. It still serves if its last span
// ended after the first failure, and within spanTimeout.
func (e *Engine) Failed(at, lastSpan int64, spanTimeout time.Duration) (served Spell) {
	e.failedScrapes++
	if e.failedScrapes == 1 {
		e.firstFailedAt = at
	}
	wasStalled := e.State == tally.Stalled
	e.At, e.State, e.MaybeStalled = at, tally.Down, false
	e.Unscraped = lastSpan > e.firstFailedAt && time.Duration(at-lastSpan) < spanTimeout
	if e.Unscraped {
		e.State = tally.Serving
	}
	if e.failedScrapes == 1 && !wasStalled {
		return Spell{}
	}
	served = e.closeSpell(lastSpan, true)
	if !e.Unscraped {
		e.closeSpell(at, false)
	}
	return served
}

// IsDead reports whether it is gone, or has failed two scrapes in a row and sends no spans.
func (e *Engine) IsDead() bool { return e.Gone || (e.State == tally.Down && e.failedScrapes > 1) }

// MayServe reports whether it is neither stalled nor dead.
func (e *Engine) MayServe() bool { return e.State != tally.Stalled && !e.IsDead() }

// Removed records that its target is gone. It served until its last span, unless it was stalled.
func (e *Engine) Removed(lastSpan int64) (served Spell) {
	e.Gone, e.MaybeStalled, e.Unscraped = true, false, false
	return e.closeSpell(lastSpan, e.State != tally.Stalled)
}

// Save returns the stored form.
func (e *Engine) Save() stored.Health {
	return stored.Health{
		State: e.State.String(), At: e.At, AnsweredAt: e.AnsweredAt, KnownUntil: e.KnownUntil, Gone: e.Gone,
		ProgressAt: e.progressAt, AliveAt: e.aliveAt, WaitedAt: e.waitedAt, Holding: e.holding, FailedScrapes: e.failedScrapes,
	}
}

// Restore is the inverse of Save.
func (e *Engine) Restore(from *stored.Health) {
	*e = Engine{
		At: from.At, AnsweredAt: from.AnsweredAt, KnownUntil: from.KnownUntil, Gone: from.Gone,
		progressAt: from.ProgressAt, aliveAt: from.AliveAt, waitedAt: from.WaitedAt,
		holding: from.Holding, failedScrapes: from.FailedScrapes, firstFailedAt: from.At,
	}
	if e.AnsweredAt == 0 {
		e.AnsweredAt = e.At
	}
	for state := range tally.NumHealths {
		if state.String() == from.State {
			e.State = state
		}
	}
}
