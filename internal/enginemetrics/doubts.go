package enginemetrics

import (
	"maps"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// Doubt is a reason why the counts of some policies may be too low, by an amount that cannot be known.
type Doubt struct {
	Policies selector.PolicySet
	Why      string
}

const (
	severalPrompts = "the engines finished more calls than their server answered, as when a call has several prompts, and that hides abandoned requests"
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

// Doubts returns the doubts about what has been counted so far.
func (t *Tracker) Doubts() (list []Doubt) {
	t.mu.Lock()
	defer t.mu.Unlock()
	doubts := maps.Clone(t.doubts)
	for _, g := range t.targets {
		g.noteDoubts(doubts)
	}
	for _, why := range slices.Sorted(maps.Keys(doubts)) {
		list = append(list, Doubt{doubts[why], why})
	}
	return list
}
