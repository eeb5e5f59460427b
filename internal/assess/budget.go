package assess

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// RequestCount returns the requests that certainly came, which the upper bound of Attainment is a share of.
func (e Evidence) RequestCount() float64 {
	switch e.Basis() {
	case Spans:
		return e.Requests.Total()
	case Histograms:
		if e.Engines == nil {
			return 0
		}
		e.SharedEngines = false // The histograms are of all the groups too.
	}
	ended, _ := e.ended()
	return ended + e.losses(e.Now.Overdue).certain
}

// hasBudget is false for a target of 1, which allows no miss, and where no request came to earn a budget.
func (e Evidence) hasBudget() bool {
	target := e.policy().Target
	return target > 0 && target < 1 && e.RequestCount() > 0
}

// BudgetLeft bounds the share of the error budget that is left, by the attainment that the gate uses. It is negative if overspent.
func (e Evidence) BudgetLeft() (tally.Bounds, bool) {
	share, found := e.Attainment()
	if !found || !e.hasBudget() {
		return tally.Bounds{}, false
	}
	target := e.policy().Target
	left := func(attainment float64) float64 {
		if math.Abs(attainment-target) <= roundingError { // The gate passes this, so it is not overspent.
			return 0
		}
		return 1 - tally.BurnRate(attainment, target)
	}
	return tally.Bounds{Lower: left(share.Lower), Upper: left(share.Upper), NoLower: share.NoLower}, true
}

// BudgetShare returns the share of the error budget that a number of misses spend.
// The requests that are estimated to have come, and that nothing counted, earn budget too.
func (e Evidence) BudgetShare(missed, uncounted float64) (float64, bool) {
	if !e.hasBudget() {
		return 0, false
	}
	return tally.BurnRate(1-missed/(e.RequestCount()+uncounted), e.policy().Target), true
}
