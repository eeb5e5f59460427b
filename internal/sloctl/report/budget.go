package report

import (
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// budgetLeft writes a budget that is overspent as none.
func budgetLeft(left tally.Bounds) string {
	if isOverspent(left.Upper) {
		return "none"
	}
	return numbers.Between(left, func(share float64) string {
		if isOverspent(share) {
			return "none"
		}
		return numbers.Budget(share)
	})
}

// overspending says by how much the budget is or may be overspent, or "".
func overspending(left tally.Bounds) string {
	const allowed = " what the target allows"
	least, most := numbers.OfBudget(1-left.Upper), numbers.OfBudget(1-left.Lower)
	switch {
	case isOverspent(left.Upper) && (left.NoLower || least != most):
		return "the misses were " + least + allowed + ", or more"
	case isOverspent(left.Upper):
		return "the misses were " + least + allowed
	case !left.NoLower && isOverspent(left.Lower):
		return "at worst, the misses were " + most + allowed
	default:
		return ""
	}
}

// isOverspent allows for the rounding error in a budget that is exactly spent.
func isOverspent(left float64) bool { return left < -1e-9 }
