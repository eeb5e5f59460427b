package stats

import "math"

// Interval is a figure with its confidence interval. An end that the data cannot place is infinite, or 0 or 1 for a share.
type Interval struct{ Value, Lower, Upper float64 }

func unbounded(value float64) Interval { return Interval{value, math.Inf(-1), math.Inf(1)} }

// Minus returns the difference of two independent figures, at the confidence that both have.
// It keeps their skew (the method of variance estimates recovery; Newcombe's, for shares).
func (a Interval) Minus(b Interval) Interval {
	difference := a.Value - b.Value
	return Interval{
		Value: difference,
		Lower: difference - math.Hypot(a.Value-a.Lower, b.Upper-b.Value),
		Upper: difference + math.Hypot(a.Upper-a.Value, b.Value-b.Lower),
	}
}
