package promdata

import (
	"math"
	"slices"

	"go.opentelemetry.io/collector/pdata/pmetric"
)

// Buckets turns Prometheus's buckets, each of which includes those below, into OTLP's. The zero value is empty.
type Buckets struct {
	bounds []float64
	counts []uint64
	total  float64
	broken bool
}

// Add takes bounds in rising order, and ends with the count at infinity. Of two with the same bound it keeps the first.
func (b *Buckets) Add(bound, atMost float64) {
	if slices.Contains(b.bounds, bound) {
		return
	}
	addsUp := b.total <= atMost && atMost < math.MaxInt64
	b.broken = b.broken || !addsUp
	b.bounds = append(b.bounds, bound)
	b.counts = append(b.counts, uint64(atMost)-uint64(b.total))
	b.total = atMost
}

// Whole tells that the buckets add up, and have a total.
func (b *Buckets) Whole() bool { return !b.broken && slices.Contains(b.bounds, math.Inf(1)) }

// CopyTo needs buckets that are whole.
func (b *Buckets) CopyTo(point pmetric.HistogramDataPoint) {
	point.ExplicitBounds().FromRaw(b.bounds[:len(b.bounds)-1])
	point.BucketCounts().FromRaw(b.counts)
	point.SetCount(uint64(b.total))
}
