package stats

import "math"

// fewestValues are too few for their spread to stand for that of the process.
const fewestValues = 8

// MeanOfSpells is Mean, but gives an interval even for a series that is one long spell.
// Such a series is worth one value: its mean is taken to be as uncertain as its values are spread.
// That suits what is left after the known causes of wander are removed, and not a raw series.
func MeanOfSpells(s Series) Estimate {
	all := summarize(s)
	if all.size.Count < fewestValues {
		return Estimate{Value: all.mean, StdErr: math.Inf(1)}
	}
	return Estimate{all.mean, math.Sqrt(all.variance / max(1, all.size.Effective)), all.size.DegreesOfFreedom}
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
