package enginemetrics

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"go.opentelemetry.io/collector/pdata/pmetric"
)

const maxBuckets = 2048

// bucket counts observations in (lower, upper], in seconds.
type bucket struct{ lower, upper, count float64 }

// histogram is buckets in rising order. A counter is one with a single, boundless bucket.
type histogram []bucket

var inf = math.Inf(1)

func boundless(count float64) histogram { return histogram{{-inf, inf, count}} }

// isCount refuses what cannot be a number of requests, NaN included.
func isCount(v float64) bool { return v >= 0 && v <= 1<<53 }

func (h histogram) total() (sum float64) {
	for _, b := range h {
		sum += b.count
	}
	return sum
}

// checked returns nil unless the buckets are in order and add up to count.
func (h histogram) checked(count float64) histogram {
	for i, b := range h {
		if ordered := b.lower <= b.upper && (i == 0 || h[i-1].upper <= b.lower); !ordered || !isCount(b.count) {
			return nil
		}
	}
	if !isCount(count) || h.total() != count {
		return nil
	}
	return h
}

// inSeconds divides the bounds in place.
func (h histogram) inSeconds(perSecond float64) histogram {
	for i := 0; perSecond != 1 && i < len(h); i++ {
		h[i].lower, h[i].upper = h[i].lower/perSecond, h[i].upper/perSecond
	}
	return h
}

func fromExplicit(point pmetric.HistogramDataPoint) histogram {
	counts, bounds := point.BucketCounts(), point.ExplicitBounds()
	if counts.Len() == 0 || counts.Len() > maxBuckets {
		return boundless(float64(point.Count())).checked(float64(point.Count()))
	}
	if counts.Len() != bounds.Len()+1 {
		return nil
	}
	h, lower := make(histogram, counts.Len()), -inf
	for i, count := range counts.All() {
		h[i] = bucket{lower, inf, float64(count)}
		if i < bounds.Len() {
			h[i].upper, lower = bounds.At(i), bounds.At(i)
		}
	}
	return h.checked(float64(point.Count()))
}

func fromExponential(point pmetric.ExponentialHistogramDataPoint) histogram {
	const belowZero = -math.SmallestNonzeroFloat64
	h := histogram{{-inf, belowZero, 0}, {belowZero, point.ZeroThreshold(), float64(point.ZeroCount())}}
	for _, count := range point.Negative().BucketCounts().All() {
		h[0].count += float64(count)
	}
	// The index is scaled first, so that a bound is the same number at every scale that has it.
	bound := func(i int) float64 {
		return max(point.ZeroThreshold(), math.Exp2(math.Ldexp(float64(int(point.Positive().Offset())+i), -int(point.Scale()))))
	}
	for i, count := range point.Positive().BucketCounts().All() {
		if count > 0 {
			h = append(h, bucket{bound(i), bound(i + 1), float64(count)})
		}
	}
	if len(h) > maxBuckets {
		h = boundless(h.total())
	}
	return h.checked(float64(point.Count()))
}

// parts is a histogram that arrives as one sum for each bucket and one for the count.
type parts struct {
	// buckets are by upper bound. The lower one is NaN where each bucket includes those below it.
	buckets  map[float64]bucket
	count    float64
	hasCount bool
}

// join returns nil if the parts contradict each other, or lack the count, which alone shows the top bucket.
func (p *parts) join() histogram {
	if !p.hasCount {
		return nil
	}
	var h histogram
	rest, below := bucket{-inf, inf, p.count}, 0.0
	contiguous := true
	for _, b := range slices.SortedFunc(maps.Values(p.buckets), func(a, b bucket) int { return cmp.Compare(a.upper, b.upper) }) {
		if math.IsNaN(b.lower) {
			b.lower, b.count, below = rest.lower, b.count-below, b.count
		}
		if contiguous = contiguous && b.lower <= max(0, rest.lower); contiguous {
			rest.lower = b.upper
		}
		h, rest.count = append(h, b), rest.count-b.count
	}
	// What no bucket holds lies above the first gap, so there it may overlap the buckets that follow.
	if !isCount(rest.count) || (len(h) > 0 && h.checked(h.total()) == nil) {
		return nil
	}
	return append(h, rest)
}

// since returns what a cumulative histogram gained, and whether any of it fell instead.
// If the earlier buckets do not fit into today's, only the number gained is known.
func (h histogram) since(earlier histogram) (gained histogram, fell bool) {
	if h.total() < earlier.total() {
		return nil, true
	}
	gained = slices.Clone(h)
	i := 0
	for _, b := range earlier {
		if b.count == 0 {
			continue
		}
		for i < len(h) && h[i].upper < b.upper {
			i++
		}
		if i == len(h) || h[i].lower > b.lower {
			return boundless(h.total() - earlier.total()), false
		}
		gained[i].count -= b.count
	}
	return gained, slices.ContainsFunc(gained, func(b bucket) bool { return b.count < 0 })
}

// onBound is how close, relatively, a limit must be to a bound to be taken for it.
// Milliseconds divided by 1000 often miss the bound's own rounding.
const onBound = 1e-9

// split is a histogram's observations by what they say of a limit.
type split struct {
	pass, fail, unknown float64
	// cut is the bucket that the limit falls inside, if it is one that has a bound.
	cut *bucket
}

func (h histogram) split(limit float64) (s split) {
	for i, b := range h {
		switch {
		case b.upper < 0:
			s.unknown += b.count
		case b.upper <= limit*(1+onBound):
			s.pass += b.count
		case b.lower >= limit*(1-onBound):
			s.fail += b.count
		default:
			s.unknown += b.count
			if s.cut == nil && len(h) > 1 {
				s.cut = &h[i]
			}
		}
	}
	return s
}
