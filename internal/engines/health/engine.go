package health

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/stored"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Engine is whether one engine serves.
type Engine struct {
	State tally.Health
	// At is the last scrape that told of it, and AnsweredAt the last that it answered.
	At, AnsweredAt int64
	// KnownUntil is how far it has been said to serve or not. A stall is known only in hindsight, so this may lag.
	KnownUntil int64
	// Gone tells that it was removed. MaybeStalled and Unscraped are as in tally.Condition.
	Gone, MaybeStalled, Unscraped bool

	// aliveAt is its last sign of life: new tokens, or holding no request.
	aliveAt, progressAt, waitedAt int64
	holding                       bool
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
	// Worked tells that it has made tokens, or shown its work in another way, or has no counter that would.
	Worked bool
	// Holds tells that it certainly holds a request, MayHold that it may, and Shows that its gauges have one.
	Holds, MayHold, GaugesShowLoad bool
	// ClientGaveUp tells that a client left after a wait.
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
	// Recovered tells that it works again and has not restarted, so that it may well have counted all that it was sent.
	Recovered bool
}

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

// Answered takes a scrape that the engine answered.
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
	// Frozen gauges hide new requests, but their clients leave. A stall that has been seen needs no second proof.
	clientsLeave := e.waitedAt != 0 && time.Duration(v.At-e.waitedAt) < stallAfter
	wasStalled := e.State == tally.Stalled
	holding := v.Holds || clientsLeave || (wasStalled && v.GaugesShowLoad)
	// One scrape may fail by itself.
	wasOut := wasStalled || v.Restarted || (e.failedScrapes > 1 && !e.Unscraped)

	e.State = tally.Serving
	switch {
	case e.progressAt == v.At, !holding, !e.holding:
		e.aliveAt = v.At
		s = e.closeSpell(v.At, !wasOut)
	case time.Duration(v.At-e.aliveAt) >= stallAfter:
		e.State = tally.Stalled
		s = e.closeSpell(v.At, false)
	case wasOut:
		s = e.closeSpell(v.At, false)
	}
	s.Recovered = wasOut && !v.Restarted && v.Worked
	e.MaybeStalled = !holding && v.MayHold && time.Duration(v.At-e.progressAt) >= stallAfter
	e.At, e.AnsweredAt = v.At, v.At
	e.holding, e.failedScrapes, e.Unscraped = holding, 0, false
	return s
}

// Failed takes a scrape that the engine did not answer, and the end of its latest span. It serves as long as its spans keep coming.
func (e *Engine) Failed(at, lastSpan int64, patience time.Duration) (served Spell) {
	if e.failedScrapes++; e.failedScrapes == 1 {
		e.firstFailedAt = at
	}
	wasStalled := e.State == tally.Stalled
	e.At, e.State, e.MaybeStalled = at, tally.Down, false
	e.Unscraped = lastSpan > e.firstFailedAt && time.Duration(at-lastSpan) < patience
	if e.Unscraped {
		e.State = tally.Serving
	}
	if e.failedScrapes == 1 && !wasStalled {
		return Spell{}
	}
	if served = e.closeSpell(lastSpan, true); !e.Unscraped {
		e.closeSpell(at, false)
	}
	return served
}

// IsDead tells that it is gone, or has failed more scrapes than chance explains and sends no spans.
func (e *Engine) IsDead() bool { return e.Gone || (e.State == tally.Down && e.failedScrapes > 1) }

// MayServe tells that it is neither stalled nor dead.
func (e *Engine) MayServe() bool { return e.State != tally.Stalled && !e.IsDead() }

// Removed takes the word that it is gone, and the end of its latest span.
func (e *Engine) Removed(lastSpan int64) (served Spell) {
	e.Gone, e.MaybeStalled, e.Unscraped = true, false, false
	return e.closeSpell(lastSpan, e.State != tally.Stalled)
}

// Save copies it out.
func (e *Engine) Save() stored.Health {
	return stored.Health{
		State: e.State.String(), At: e.At, AnsweredAt: e.AnsweredAt, KnownUntil: e.KnownUntil, Gone: e.Gone,
		ProgressAt: e.progressAt, AliveAt: e.aliveAt, WaitedAt: e.waitedAt, Holding: e.holding, FailedScrapes: e.failedScrapes,
	}
}

// Restore takes that back.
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
