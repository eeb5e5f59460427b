package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/stats"
)

// maxGapMismatch is how far the gaps between arrivals may differ, as a share of their sum, in runs that had the same arrivals.
// Clocks and networks jitter by less, and two draws of a Poisson process differ by the whole sum.
const maxGapMismatch = 0.3

// side is one run's part of a comparison. Its requests are numbered in order of arrival.
type side struct {
	*eval.Evaluation
	order []int32
}

func newSide(e *eval.Evaluation) side {
	requests := e.Samples.Requests
	order := make([]int32, len(requests))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(arrival(&requests[a]), arrival(&requests[b])), cmp.Compare(a, b))
	})
	return side{e, order}
}

func arrival(r *eval.Sample) int64 { return cmp.Or(r.Start, r.End) }

func (s side) count() int { return len(s.order) }

func (s side) request(i int) *eval.Sample { return &s.Samples.Requests[s.order[i]] }

// gap is the seconds between a request's arrival and the one before.
func (s side) gap(i int) float64 {
	if i == 0 || i == s.count() || arrival(s.request(i-1)) == 0 {
		return 0
	}
	return float64(arrival(s.request(i))-arrival(s.request(i-1))) / 1e9
}

// sameArrivals tells that one schedule was sent twice, so that each request has a twin in the other run.
func sameArrivals(before, after side) bool {
	if before.count() != after.count() {
		return false
	}
	var mismatch, total float64
	for i := range before.count() {
		mismatch += math.Abs(before.gap(i) - after.gap(i))
		total += before.gap(i)
	}
	// Runs with no arrival times have no gaps, and show no schedule.
	return total > 0 && mismatch <= maxGapMismatch*total
}

// latencies gives no weight to a request that failed or has no value.
func (s side) latencies(criterion int) stats.Series {
	return stats.Series{Len: s.count(), At: func(i int) (float64, float64) {
		r := s.request(i)
		ms := float64(s.Samples.Latencies[criterion][s.order[i]])
		if r.Failed || math.IsNaN(ms) {
			return 0, 0
		}
		return min(max(0, ms), math.MaxFloat32), float64(r.Weight)
	}}
}

// misses is 1 for each request that is not known to have met the policy.
func (s side) misses() stats.Series {
	return stats.Series{Len: s.count(), At: func(i int) (float64, float64) {
		r := s.request(i)
		if r.Outcome == judge.Met {
			return 0, float64(r.Weight)
		}
		return 1, float64(r.Weight)
	}}
}

// mapped changes each value of a series.
func mapped(s stats.Series, change func(i int, value float64) float64) stats.Series {
	return stats.Series{Len: s.Len, At: func(i int) (float64, float64) {
		value, weight := s.At(i)
		return change(i, value), weight
	}}
}

// differences is each request's value in the new run less its twin's in the old.
func differences(before, after stats.Series) stats.Series {
	return stats.Series{Len: before.Len, At: func(i int) (float64, float64) {
		was, oldWeight := before.At(i)
		is, newWeight := after.At(i)
		return is - was, min(oldWeight, newWeight)
	}}
}
