package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Share is a part of a whole, from 0 to 1.
type Share struct {
	Value float64
	Size  SampleSize
}

// ShareOf returns the weighted share of ones in a series of ones and zeros.
// A series that never varies shows no bursts, and counts as independent. Where the ones are values over a limit, use ShareOver.
func ShareOf(s Series) Share {
	all := summarize(s)
	return Share{all.mean, all.size}
}

// ShareOver returns the share of the values that are over a limit. It sorts a copy of the series.
// Even where few or none are, the values under the limit show how long the bursts last.
func ShareOver(s Series, limit float64) Share {
	// leastTail keeps enough values beyond the thresholds to show their bursts.
	const leastTail = 0.05
	share := ShareOf(s.Over(limit))
	if valueAt, found := quantilesOf(s); found {
		share.Size = share.Size.Least(QuantileSize(s, valueAt, min(max(1-share.Value, leastTail), 1-leastTail)))
	}
	return share
}

// StdErr returns the standard error. Near 0 and 1 it understates the doubt, which Interval does not.
func (s Share) StdErr() float64 {
	if s.Size.TooShort() {
		return math.Inf(1)
	}
	return math.Sqrt(s.Value * (1 - s.Value) / s.Size.Effective)
}

// Interval returns Clopper and Pearson's interval for the discounted sample size.
func (s Share) Interval(confidence float64) Interval {
	// The beta quantile fails for a shape that is only rounding error.
	const negligible = 1e-6
	n := s.Size.Discounted(confidence)
	ones := s.Value * n
	zeros := n - ones
	interval := Interval{Value: s.Value, Lower: 0, Upper: 1}
	if ones > negligible {
		interval.Lower = distuv.Beta{Alpha: ones, Beta: zeros + 1}.Quantile(tail(confidence))
	}
	if zeros > negligible {
		interval.Upper = distuv.Beta{Alpha: ones + 1, Beta: zeros}.Quantile(1 - tail(confidence))
	}
	return interval
}
