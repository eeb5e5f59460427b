package numbers

import (
	"math"
	"strconv"
	"strings"
)

// mostPlaces show any difference that a gate does not put down to rounding.
const mostPlaces = 10

// Target writes a target as it was given.
func Target(share float64) string { return Decimals(100*share, mostPlaces) + "%" }

// PercentWhere is Percent, with as many more digits as it takes for what is written to pass or fail a test as the share does.
func PercentWhere(share float64, passes func(float64) bool) string {
	agrees := func(percent float64) bool { return passes(percent/100) == passes(share) }
	text := Percent(share)
	if written, _ := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64); agrees(written) {
		return text
	}
	return DecimalsWhere(100*share, 2, agrees) + "%"
}

// DecimalsWhere is Decimals, with as many more places as it takes for what is written to agree with a verdict on the value.
func DecimalsWhere(v float64, places int, agrees func(written float64) bool) string {
	for ; places < mostPlaces; places++ {
		if written, _ := strconv.ParseFloat(Decimals(v, places), 64); agrees(written) {
			break
		}
	}
	return Decimals(v, places)
}

// Budget writes a share of an error budget in whole percent, and a small one in tenths. It never rounds to none or to all.
func Budget(share float64) string {
	percent := 100 * share
	for _, edge := range []float64{0, 100} {
		if away := percent - edge; math.Abs(away) > 1e-9 && math.Abs(away) < 0.5 {
			return Decimals(edge+math.Copysign(max(0.1, math.Abs(away)), away), 1) + "%"
		}
	}
	if 0.5 <= percent && percent < 10 { // A month of days like this must still add up.
		return Decimals(percent, 1) + "%"
	}
	return Count(percent) + "%"
}

// OfBudget writes a share to stand before "the error budget": "40% of", or from twice the budget on, "60 times".
func OfBudget(share float64) string {
	switch {
	case share < 2:
		return Budget(share) + " of"
	case share < 10:
		return Decimals(share, 1) + " times"
	default:
		return Count(share) + " times"
	}
}

// Count rounds to a whole number, and sets its thousands apart.
func Count(v float64) string {
	digits := strconv.FormatFloat(math.Abs(math.Round(v)), 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if math.Round(v) < 0 {
		return "-" + digits
	}
	return digits
}
