// Package stats estimates the noise of figures from ordered series, in which neighbouring values may be correlated.
//
// A figure's interval rests on the series' effective sample size. It covers the long-run value of a process that
// behaves as the series did, so it cannot allow for a kind of burst that the series never shows.
// Where bursts come abruptly and a series has under about ten of them, a 95% interval may hold in only 80 runs of 100.
// A confidence is two-sided, such as 0.95.
package stats

// Series is weighted values in order of time. It is a view, so a long run needs no copy.
type Series struct {
	Len int
	// At returns a finite value. A weight of 0 leaves it out.
	At func(i int) (value, weight float64)
}

// Values returns the series in which each value has the same weight.
func Values(values []float64) Series {
	return Series{len(values), func(i int) (float64, float64) { return values[i], 1 }}
}

// Over returns the series that is 1 where a value is over the threshold, and 0 elsewhere.
func (s Series) Over(threshold float64) Series {
	return Series{s.Len, func(i int) (float64, float64) {
		value, weight := s.At(i)
		if value > threshold {
			return 1, weight
		}
		return 0, weight
	}}
}
