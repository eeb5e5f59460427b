package assess

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// RequestCount returns the requests that certainly came.
func (e Evidence) RequestCount() float64 { return e.RequestsOn(e.Basis()).Lower }

// RequestsOn bounds how many requests came. An attainment's upper bound is a share of the lower count, and its lower bound of the upper.
func (e Evidence) RequestsOn(basis Basis) tally.Bounds {
	if basis == Collected {
		return e.countedRequests()
	}
	if basis == Spans {
		return tally.Bounds{Lower: e.Requests.Total(), Upper: e.Requests.Total() + e.maybeLost()}
	}
	ended, _ := e.ended()
	if basis == Histograms && e.Engines != nil {
		ended, e.SharedEngines = e.Engines.Ended(), false // The histograms are of all the groups too.
	}
	lost := e.losses(e.Now.Overdue)
	return tally.Bounds{Lower: ended + lost.certain, Upper: ended + lost.certain + lost.possible}
}

// hasBudget is false for a target of 1, which allows no miss, and where no request came to earn a budget.
func (e Evidence) hasBudget() bool {
	target := e.policy().Target
	return target > 0 && target < 1 && e.RequestCount() > 0
}

// BudgetLeft bounds the share of the error budget that is left, by the attainment that the gate uses. It is negative if overspent.
func (e Evidence) BudgetLeft() (tally.Bounds, bool) { return e.BudgetLeftAfter(e) }

// BudgetLeftAfter bounds what a part of the requests leaves of the budget that all of them earn.
// The part spends its burn rate times its share of the requests.
func (e Evidence) BudgetLeftAfter(part Evidence) (tally.Bounds, bool) {
	basis, target := e.Basis(), e.policy().Target
	share, found := part.AttainmentOn(basis)
	if !found || !e.hasBudget() {
		return tally.Bounds{}, false
	}
	left := func(attainment, ofRequests float64) float64 {
		if math.Abs(attainment-target) <= roundingError { // The gate passes this, so it is not overspent.
			attainment = target
		}
		return 1 - tally.BurnRate(attainment, target)*ofRequests
	}
	some, all := part.RequestsOn(basis), e.RequestsOn(basis)
	upper := left(share.Upper, some.Lower/all.Lower)
	return tally.Bounds{Lower: min(upper, left(share.Lower, some.Upper/all.Upper)), Upper: upper, NoLower: share.NoLower}, true
}

// BudgetShare returns the share of the error budget that a number of misses spend.
// The requests that are estimated to have come, and that nothing counted, earn budget too.
func (e Evidence) BudgetShare(missed, uncounted float64) (float64, bool) {
	if !e.hasBudget() {
		return 0, false
	}
	return tally.BurnRate(1-missed/(e.RequestCount()+uncounted), e.policy().Target), true
}
