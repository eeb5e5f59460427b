package ledger

import (
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Engine is the ledger of one engine or data-parallel rank.
type Engine struct {
	endings Endings
	// firstTokens is first tokens less ends. Its requests have left, unless they are still held.
	firstTokens balance
	reasons     reasons
	// unexplained is the first tokens with no end, while nothing tells whether their requests left or still run.
	unexplained        float64
	stepsWithoutTokens int
	// lastRunning and lastWaiting are the load at the previous scrape.
	lastRunning, lastWaiting float64
}

// NewEntry starts the engine's entry for a scrape. A FindLeavers completes it.
func (e *Engine) NewEntry(d *scrape.Delta) *Entry {
	e.stepsWithoutTokens++
	if !d.Has(source.PromptTokens, source.GeneratedTokens) || MadeTokens(d) {
		e.stepsWithoutTokens = 0
	}
	return &Entry{Delta: d, Ledger: e, Ended: e.endings.Add(d)}
}

// MadeTokens reports whether the engine made a token. The TTFT and ITL histograms count too, since some engines count tokens only at the finish.
func MadeTokens(d *scrape.Delta) bool {
	return d.Gained(source.TTFT, source.ITL, source.PromptTokens, source.GeneratedTokens) > 0
}

// FindLeavers fills in Left from the first tokens and the engine's own aborts. It cannot see a client that leaves the queue unrecorded.
func (e *Entry) FindLeavers(policies Policies) {
	own := e.Ledger
	found, watched := own.balanceFirstTokens(e.Delta)
	s := stepOf(e)
	own.reasons.note(leaving{step: s, count: found.appeared + s.aborted, hadToken: found.appeared}, policies)
	e.Left = own.leavers(found.confirmed + s.aborted)
	e.Left.Watched = watched
	e.Left.AtMost = found.rise + s.aborted
	e.Left.Waited = min(e.Left.AtMost, s.leaversAfter(quick, quickMargin))
	e.Left.Unfinished = e.unfinished()
	if watched {
		own.unexplained = 0
	} else if e.Source.CountsAbandoned && e.Has(source.E2E, source.Success) && MadeTokens(e.Delta) {
		own.unexplained = max(0, own.firstTokens.open-own.firstTokens.unconfirmed)
	}
	own.lastRunning, own.lastWaiting = s.running, s.waiting
}

// balanceFirstTokens steps the balance. watched is false if the scrape lacks a metric that the balance needs.
func (e *Engine) balanceFirstTokens(d *scrape.Delta) (found departures, watched bool) {
	if !d.Source.CountsAbandoned {
		return found, false
	}
	var released float64
	if d.Restarted() || d.Misaligned {
		released = e.firstTokens.release()
		e.firstTokens = balance{}
	}
	change := d.Gained(source.TTFT) - max(d.Gained(source.E2E), d.Gained(source.Success))
	watched = d.Has(source.TTFT) && d.Has(source.E2E) && d.Levels[source.Running].Known && d.Levels[source.Waiting].Known
	switch {
	case !watched:
		e.firstTokens.open += change
	case !d.Misaligned:
		found = e.firstTokens.step(change, d.Held(), 0)
	}
	found.confirmed += released
	return found, watched
}

func (e *Engine) leavers(count float64) Leavers {
	return Leavers{Count: count, DrivenAway: e.reasons.drivenAway(count, e.firstTokens.announced), Others: tally.Unexplained}
}

// Release counts the leavers that wait for a next scrape, when none will come.
func (e *Engine) Release() Leavers { return e.leavers(e.firstTokens.release()) }

// Unexplained returns the requests that may have left unseen, because the last scrape lacked something.
func (e *Engine) Unexplained() float64 { return e.unexplained }
