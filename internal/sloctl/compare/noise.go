package compare

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// fewestBlocks keeps enough of them to show how they vary.
const fewestBlocks = 8

// point is one request's value.
type point struct{ value, weight float32 }

// series is in order of arrival.
type series []point

// evidence is what a run of requests is worth.
type evidence struct {
	requests float64
	// alike is how many requests count as one independent one.
	alike float64
	// blocks is how many that was estimated from; 0 if it is assumed.
	blocks int
}

// evidence is for the share of the values that are over the threshold.
func (s series) evidence(threshold float32) evidence {
	var total, squares, over float64
	for _, p := range s {
		w := float64(p.weight)
		total, squares = total+w, squares+w*w
		if p.value > threshold {
			over += w
		}
	}
	if len(s) < 2*fewestBlocks {
		return evidence{}
	}
	e, share := evidence{requests: total * total / squares, alike: 1}, over/total
	if over == 0 || over == total {
		return e
	}
	excess := make([]float64, len(s)+1) // A running sum, so that a block is one subtraction.
	for i, p := range s {
		excess[i+1] = excess[i] - share*float64(p.weight)
		if p.value > threshold {
			excess[i+1] += float64(p.weight)
		}
	}
	e.blocks = blockCount(excess)
	sums := blockSums(excess, e.blocks)
	variance := float64(e.blocks) * stat.Variance(sums, nil) * (1 + 2*likeness(sums))
	e.alike = max(1, variance/(squares*share*(1-share)))
	return e
}

// blockCount makes blocks four times as long as the longest ones that clearly resemble their neighbours.
func blockCount(excess []float64) int {
	n := len(excess) - 1
	length := int(math.Cbrt(float64(n)))
	for tried := 1; n/tried >= 2*fewestBlocks; tried *= 2 {
		if count := n / tried; likeness(blockSums(excess, count)) > 2/math.Sqrt(float64(count)) {
			length = max(length, 4*tried)
		}
	}
	return max(fewestBlocks, n/length)
}

func blockSums(running []float64, count int) []float64 {
	sums, n := make([]float64, count), len(running)-1
	for i := range sums {
		sums[i] = running[(i+1)*n/count] - running[i*n/count]
	}
	return sums
}

// likeness is the correlation of each block with the next, if it is positive.
func likeness(sums []float64) float64 {
	if r := stat.Correlation(sums[1:], sums[:len(sums)-1], nil); r > 0 {
		return r
	}
	return 0
}

// independent is the number of independent requests that would tell as much, less for the doubt in that number itself.
func (e evidence) independent(risk float64) float64 {
	if e.requests == 0 {
		return 0
	}
	n := e.requests / e.alike
	if e.blocks > 0 {
		t := distuv.StudentsT{Sigma: 1, Nu: float64(e.blocks - 1)}
		ratio := distuv.UnitNormal.Quantile(risk/2) / t.Quantile(risk/2)
		n *= ratio * ratio
	}
	return n
}

// shareInterval is Clopper and Pearson's, for n independent requests.
func shareInterval(share, n, risk float64) Range {
	const negligible = 1e-6
	interval := Range{0, 1}
	if share*n > negligible {
		interval.Lower = distuv.Beta{Alpha: share * n, Beta: max(0, 1-share)*n + 1}.Quantile(risk / 2)
	}
	if (1-share)*n > negligible {
		interval.Upper = distuv.Beta{Alpha: share*n + 1, Beta: (1 - share) * n}.Quantile(1 - risk/2)
	}
	return interval
}

// distribution is a series in rising order.
type distribution struct {
	values []float32
	// reached is the weight up to and including each value.
	reached []float64
}

func (s series) sorted() distribution {
	d := distribution{make([]float32, len(s)), make([]float64, len(s))}
	points := slices.Clone(s)
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.value, b.value) })
	var sum float64
	for i, p := range points {
		sum += float64(p.weight)
		d.values[i], d.reached[i] = p.value, sum
	}
	return d
}

func (d distribution) quantile(share float64) float32 {
	last := len(d.values) - 1
	return d.values[min(last, sort.SearchFloat64s(d.reached, share*d.reached[last]))]
}

// quantileInterval is Woodruff's. It has no end where n requests might all have fallen short of the quantile.
func (d distribution) quantileInterval(share, n, risk float64) Range {
	shares, interval := shareInterval(share, n, risk), Range{0, math.Inf(1)}
	if math.Pow(1-share, n) <= risk/2 {
		interval.Lower = float64(d.quantile(shares.Lower))
	}
	if math.Pow(share, n) <= risk/2 {
		interval.Upper = float64(d.quantile(shares.Upper))
	}
	return interval
}
