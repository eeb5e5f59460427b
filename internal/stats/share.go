package stats

import (
	"gonum.org/v1/gonum/stat/distuv"
)

// Share is a part of a whole, from 0 to 1.
type Share struct {
	Value float64
	Size  SampleSize
}

// ShareOf returns the weighted share of ones in a series of ones and zeros.
// A series that never varies shows no bursts, and counts as independent. So where a run is only a few bursts long
// and may have none, the interval is too narrow: at 95%, it held in 66 to 86 such seeded runs of 100.
func ShareOf(s Series) Share {
	all := summarize(s)
	return Share{all.mean, all.size}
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
