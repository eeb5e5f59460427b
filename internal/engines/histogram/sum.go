package histogram

import (
	"cmp"
	"maps"
	"slices"
)

// Sum adds up histograms whose buckets need not be alike. It holds counts by their lower and upper bound.
type Sum map[[2]float64]float64

// Add keeps empty buckets too, for their bounds. Once the sum is full, of a new bucket only the count is kept.
func (s Sum) Add(h Histogram) {
	for _, b := range h {
		bounds := [2]float64{b.Lower, b.Upper}
		if len(s) >= MaxBuckets {
			if _, known := s[bounds]; !known {
				bounds = [2]float64{-inf, inf}
			}
		}
		s[bounds] += b.Count
	}
}

// Buckets returns the sum by rising upper bound. They may overlap, which Split allows.
func (s Sum) Buckets() (h Histogram) {
	byUpper := func(a, b [2]float64) int { return cmp.Or(cmp.Compare(a[1], b[1]), cmp.Compare(a[0], b[0])) }
	for _, bounds := range slices.SortedFunc(maps.Keys(s), byUpper) {
		h = append(h, Bucket{bounds[0], bounds[1], s[bounds]})
	}
	return h
}

// DoubtLowest removes the upper bound from the lowest count observations, so that they pass no limit.
func (h Histogram) DoubtLowest(count float64) Histogram {
	if count <= 0 {
		return h
	}
	kept := slices.SortedFunc(slices.Values(h), func(a, b Bucket) int { return cmp.Compare(a.Upper, b.Upper) })
	var doubted Histogram
	for i, b := range kept {
		if moved := min(count, b.Count); moved > 0 && b.Upper >= 0 {
			doubted = append(doubted, Bucket{b.Lower, inf, moved})
			kept[i].Count -= moved
			count -= moved
		}
	}
	return append(kept, doubted...)
}
