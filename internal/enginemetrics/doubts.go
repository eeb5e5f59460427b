package enginemetrics

import (
	"maps"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Doubt is a reason why the counts of some policies may be too low, by an amount that cannot be known.
type Doubt struct {
	Policies selector.PolicySet
	Why      string
	// OfGateway tells that it says nothing of any engine.
	OfGateway bool
}

const (
	severalPrompts = "the engines finished more calls than their server answered, as when a call has several prompts, and that hides abandoned requests"
	stalePages     = "some scrapes have lower counts than the one before with no sign of a restart, and were left out; if they are of several servers, give each a folder of its own"
	unclearRestart = "an engine's counts fell, which was taken for a restart, and what it did just before is not known"
	gatewayLosses  = "a gateway refused or failed requests, which only a policy with client criteria alone counts"
	twoGateways    = "two kinds of gateway count for one policy, so a request that passes through both counts twice; pick one with match"
	tooManySeries  = "a gateway has too many series for one model, and the rest were left out; drop labels that are not needed"
	unmatchedStep  = "the HTTP counters and the engines' counts did not always cover the same time, and abandoned requests were not counted then"
)

// noteDoubts adds the target's doubts to the policies that each reason holds for.
func (g *target) noteDoubts(doubts map[string]selector.PolicySet) {
	for why, holds := range map[string]bool{severalPrompts: g.http.isDoubted(), unmatchedStep: g.http.skipped} {
		for i := 0; holds && i < len(g.engines); i++ {
			doubts[why] |= g.engines[i].policies
		}
	}
}

// noteContinuity warns of a scrape that does not follow from the one before.
func (t *Tracker) noteContinuity(e *engine, at int64, c continuity) {
	switch {
	case c == continues, e == e.target.server, e.restartedAt == at:
	case c == stale:
		if t.doubts[stalePages] |= e.policies; !t.FromFiles {
			t.warnTwice("An engine's counts fell with no sign of a restart, so the scrape was left out. One engine seems to be scraped twice, or several through one address; scrape each engine itself, once")
		}
	case t.FromFiles && e.health.state != tally.Down:
		if t.warnRestart(); c == fellAway || e.scrapes < 2 {
			t.doubts[unclearRestart] |= e.policies
		}
	}
}

// Doubts returns the doubts about what has been counted so far.
func (t *Tracker) Doubts() (list []Doubt) {
	t.mu.Lock()
	defer t.mu.Unlock()
	doubts := maps.Clone(t.doubts)
	for _, g := range t.targets {
		g.noteDoubts(doubts)
	}
	for _, why := range slices.Sorted(maps.Keys(doubts)) {
		list = append(list, Doubt{doubts[why], why, why == gatewayLosses || why == twoGateways || why == tooManySeries})
	}
	return list
}
