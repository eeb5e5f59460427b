package stats

import "math"

// fewestValues are too few for their spread to stand for that of the process.
const fewestValues = 8

// SpellMean is a mean that has an interval even where the series is one long spell: it is never less sure than a single value.
// One spell may show less spread than the process has, so this suits best what is left once the known causes of wander are removed.
type SpellMean struct {
	mean Estimate
	// single has the noise of one value.
	single Estimate
}

// MeanOfSpells returns the weighted mean.
func MeanOfSpells(s Series) SpellMean {
	all := summarize(s)
	m := SpellMean{all.estimate(), Estimate{all.mean, math.Sqrt(all.variance), all.size.Count - 1}}
	if all.size.Count < fewestValues {
		m.mean.StdErr = math.Inf(1)
		m.single.StdErr = math.Inf(1)
	}
	return m
}

// Minus returns the difference of two independent means.
func (m SpellMean) Minus(o SpellMean) SpellMean {
	return SpellMean{m.surest().Minus(o.surest()), m.single.Minus(o.single)}
}

func (m SpellMean) surest() Estimate {
	if m.mean.TooShort() {
		return m.single
	}
	return m.mean
}

// Widened multiplies the standard error.
func (m SpellMean) Widened(factor float64) SpellMean {
	m.mean.StdErr *= factor
	m.single.StdErr *= factor
	return m
}

// Interval returns the confidence interval.
func (m SpellMean) Interval(confidence float64) Interval {
	ofMean := m.mean.Interval(confidence)
	ofSingle := m.single.Interval(confidence)
	return Interval{ofMean.Value, max(ofMean.Lower, ofSingle.Lower), min(ofMean.Upper, ofSingle.Upper)}
}

// SizeOfCounts returns how much a share tells that is known only by stretches of time: in each, so many hits of a total.
func SizeOfCounts(hits, totals []float64) SampleSize {
	all := summarize(Series{len(hits), func(i int) (float64, float64) {
		if totals[i] <= 0 {
			return 0, 0
		}
		return hits[i] / totals[i], totals[i]
	}})
	var count float64
	for _, total := range totals {
		count += total
	}
	size := Independent(count)
	if all.variance > 0 {
		varianceOfShare := all.variance / all.size.Effective
		size.Effective = min(count, all.mean*(1-all.mean)/varianceOfShare)
		size.DegreesOfFreedom = all.size.DegreesOfFreedom
	}
	return size
}
