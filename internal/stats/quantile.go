package stats

import (
	"math"
)

// QuantileSize returns how much a series tells about a quantile. ValueAt gives the series' quantile for any share.
//
// A run that happened to have only mild bursts shows little of them at the quantile, just when its quantile is
// furthest off. So the size is the least of those at the quantile and at thresholds on both sides of it.
func QuantileSize(s Series, valueAt func(share float64) float64, share float64) SampleSize {
	least := EffectiveSize(s.Over(valueAt(share)))
	for _, widening := range []float64{1.0 / 3, 3, 9} {
		beyond := min(0.5, widening*min(share, 1-share))
		if share > 0.5 {
			beyond = 1 - beyond
		}
		least = least.Least(EffectiveSize(s.Over(valueAt(beyond))))
	}
	return least
}

// QuantileInterval returns Woodruff's interval: the values at the ends of the share's own interval.
// An end is infinite where all the values of so small a sample might have fallen short of the quantile.
func QuantileInterval(valueAt func(share float64) float64, share float64, size SampleSize, confidence float64) Interval {
	n := size.Discounted(confidence)
	shares := Share{share, size}.Interval(confidence)
	interval := unbounded(valueAt(share))
	if math.Pow(1-share, n) <= tail(confidence) {
		interval.Lower = valueAt(shares.Lower)
	}
	if math.Pow(share, n) <= tail(confidence) {
		interval.Upper = valueAt(shares.Upper)
	}
	return interval
}
