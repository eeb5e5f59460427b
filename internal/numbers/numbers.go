// Package numbers writes figures for people, in the same way in every report and page.
package numbers

import (
	"fmt"
	"math"
	"strconv"
)

// Percent has more digits near 100%, and never rounds up to it.
func Percent(share float64) string {
	if share > 0.99 && share < 1 {
		return Decimals(math.Min(100*share, 99.999), 3) + "%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// WholePercent is for the ticks of an axis, and not for a measured share.
func WholePercent(share float64) string { return Decimals(100*share, 0) + "%" }

// RoughPercent is a measured share in whole percent. It never rounds to none or to all.
func RoughPercent(share float64) string {
	switch rounded := math.Round(100 * share); {
	case rounded == 0 && share > 0:
		return "under 1%"
	case rounded == 100 && share < 1-1e-9:
		return "over 99%"
	default:
		return WholePercent(share)
	}
}

// Decimals rounds, and writes no trailing zeros.
func Decimals(v float64, places int) string {
	scale := math.Pow10(places)
	if v > 1e12 {
		return strconv.FormatFloat(v, 'g', 4, 64)
	}
	return strconv.FormatFloat(math.Round(v*scale)/scale, 'f', -1, 64)
}

// Bounds has the shape of tally.Bounds, which can be passed for it. Importing that would link OTTL into the demo.
type Bounds = struct {
	Lower, Upper float64
	NoLower      bool
}

// Between writes both bounds, or one where they read the same.
func Between(b Bounds, format func(float64) string) string {
	if b.NoLower {
		return "at most " + format(b.Upper)
	}
	if format(b.Lower) == format(b.Upper) {
		return format(b.Lower)
	}
	return format(b.Lower) + " to " + format(b.Upper)
}

// Limit writes a limit in milliseconds, with its allowances for each token as the --slo flag has them.
func Limit(maxMS, perInputTokenMS, perOutputTokenMS float64) string {
	limit := Decimals(maxMS, 6) + " ms"
	if perInputTokenMS != 0 {
		limit += " + " + Decimals(perInputTokenMS, 6) + "/in"
	}
	if perOutputTokenMS != 0 {
		limit += " + " + Decimals(perOutputTokenMS, 6) + "/out"
	}
	return limit
}

// Rate keeps a low one from reading as 0.
func Rate(v float64) string {
	if v < 0.1 {
		return Decimals(v, 4)
	}
	return Decimals(v, 2)
}
