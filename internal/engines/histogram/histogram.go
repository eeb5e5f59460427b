// Package histogram holds bucket counts, whatever form they came in, and says how they stand to a limit.
package histogram

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"go.opentelemetry.io/collector/pdata/pmetric"
)

// MaxBuckets bounds one histogram.
const MaxBuckets = 2048

// Bucket counts observations in (Lower, Upper], in seconds.
type Bucket struct{ Lower, Upper, Count float64 }

// Histogram is buckets in rising order. A counter is one with a single, boundless bucket.
type Histogram []Bucket

var inf = math.Inf(1)

// Boundless returns a count of which nothing more is known.
func Boundless(count float64) Histogram { return Histogram{{-inf, inf, count}} }

// IsCount reports whether a value can be a number of requests. NaN cannot.
func IsCount(v float64) bool { return v >= 0 && v <= 1<<53 }

// Total returns the number of observations.
func (h Histogram) Total() (sum float64) {
	for _, b := range h {
		sum += b.Count
	}
	return sum
}

// With concatenates two histograms, for Split and Total. The result may share their buckets.
func (h Histogram) With(other Histogram) Histogram {
	if h == nil {
		return other
	}
	return slices.Concat(h, other)
}

// checked returns nil unless the buckets are in order and add up to count.
func (h Histogram) checked(count float64) Histogram {
	for i, b := range h {
		if ordered := b.Lower <= b.Upper && (i == 0 || h[i-1].Upper <= b.Lower); !ordered || !IsCount(b.Count) {
			return nil
		}
	}
	if !IsCount(count) || h.Total() != count {
		return nil
	}
	return h
}

// InSeconds divides the bounds in place.
func (h Histogram) InSeconds(perSecond float64) Histogram {
	for i := 0; perSecond != 1 && i < len(h); i++ {
		h[i].Lower, h[i].Upper = h[i].Lower/perSecond, h[i].Upper/perSecond
	}
	return h
}

// FromExplicit returns nil for a point that contradicts itself.
func FromExplicit(point pmetric.HistogramDataPoint) Histogram {
	counts, bounds := point.BucketCounts(), point.ExplicitBounds()
	if counts.Len() == 0 || counts.Len() > MaxBuckets {
		return Boundless(float64(point.Count())).checked(float64(point.Count()))
	}
	if counts.Len() != bounds.Len()+1 {
		return nil
	}
	h, lower := make(Histogram, counts.Len()), -inf
	for i, count := range counts.All() {
		h[i] = Bucket{lower, inf, float64(count)}
		if i < bounds.Len() {
			h[i].Upper, lower = bounds.At(i), bounds.At(i)
		}
	}
	return h.checked(float64(point.Count()))
}

// FromExponential returns nil for a point that contradicts itself.
func FromExponential(point pmetric.ExponentialHistogramDataPoint) Histogram {
	const belowZero = -math.SmallestNonzeroFloat64
	h := Histogram{{-inf, belowZero, 0}, {belowZero, point.ZeroThreshold(), float64(point.ZeroCount())}}
	for _, count := range point.Negative().BucketCounts().All() {
		h[0].Count += float64(count)
	}
	// The index is scaled first, so that a bound is the same number at every scale that has it.
	bound := func(i int) float64 {
		return max(point.ZeroThreshold(), math.Exp2(math.Ldexp(float64(int(point.Positive().Offset())+i), -int(point.Scale()))))
	}
	for i, count := range point.Positive().BucketCounts().All() {
		if count > 0 {
			h = append(h, Bucket{bound(i), bound(i + 1), float64(count)})
		}
	}
	if len(h) > MaxBuckets {
		h = Boundless(h.Total())
	}
	return h.checked(float64(point.Count()))
}

// Parts is a histogram that arrives as one sum for each bucket and one for the count.
type Parts struct {
	// Buckets are by upper bound. The lower one is NaN where each bucket includes those below it.
	Buckets  map[float64]Bucket
	Count    float64
	HasCount bool
}

// Join returns nil if the parts contradict each other, or lack the count, which alone shows the top bucket.
func (p *Parts) Join() Histogram {
	if !p.HasCount {
		return nil
	}
	var h Histogram
	rest, below := Bucket{-inf, inf, p.Count}, 0.0
	contiguous := true
	for _, b := range slices.SortedFunc(maps.Values(p.Buckets), func(a, b Bucket) int { return cmp.Compare(a.Upper, b.Upper) }) {
		if math.IsNaN(b.Lower) {
			b.Lower = rest.Lower
			b.Count, below = b.Count-below, b.Count
		}
		contiguous = contiguous && b.Lower <= max(0, rest.Lower)
		if contiguous {
			rest.Lower = b.Upper
		}
		h = append(h, b)
		rest.Count -= b.Count
	}
	// What no bucket holds lies above the first gap, so there it may overlap the buckets that follow.
	if !IsCount(rest.Count) || (len(h) > 0 && h.checked(h.Total()) == nil) {
		return nil
	}
	return append(h, rest)
}

// Since returns what a cumulative histogram gained, and whether any of it fell instead.
// If the earlier buckets do not fit into today's, only the number gained is known.
func (h Histogram) Since(earlier Histogram) (gained Histogram, fell bool) {
	return h.since(earlier, nil)
}

// FellFrom is Since for a caller that needs no buckets, and so allocates none.
func (h Histogram) FellFrom(earlier Histogram) bool {
	var room [64]Bucket
	_, fell := h.since(earlier, room[:0])
	return fell
}

func (h Histogram) since(earlier, gained Histogram) (_ Histogram, fell bool) {
	if h.Total() < earlier.Total() {
		return nil, true
	}
	gained = append(gained, h...)
	i := 0
	for _, b := range earlier {
		if b.Count == 0 {
			continue
		}
		for i < len(h) && h[i].Upper < b.Upper {
			i++
		}
		if i == len(h) || h[i].Lower > b.Lower {
			return Boundless(h.Total() - earlier.Total()), false
		}
		gained[i].Count -= b.Count
	}
	return gained, slices.ContainsFunc(gained, func(b Bucket) bool { return b.Count < 0 })
}

// OnBound is how close, relatively, a limit must be to a bound to be taken for it.
// Milliseconds divided by 1000 often miss the bound's own rounding.
const OnBound = 1e-9

// Split is a histogram's observations by what they say of a limit.
type Split struct {
	Pass, Fail, Unknown float64
	// Cut is the bucket that the limit falls inside, if it is one that has a bound.
	Cut *Bucket
}

// Split sorts the observations against a limit in seconds. The buckets need not be in order.
func (h Histogram) Split(limit float64) (s Split) {
	for i, b := range h {
		switch {
		case b.Upper < 0:
			s.Unknown += b.Count
		case b.Upper <= limit*(1+OnBound):
			s.Pass += b.Count
		case b.Lower >= limit*(1-OnBound):
			s.Fail += b.Count
		default:
			s.Unknown += b.Count
			if s.Cut == nil && (b.Lower > -inf || b.Upper < inf) {
				s.Cut = &h[i]
			}
		}
	}
	return s
}
