package histogram

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

func TestWhatNoPartHoldsIsUnknownAboveAGap(t *testing.T) {
	p := Parts{Count: 10, HasCount: true, Buckets: map[float64]Bucket{1: {0, 1, 2}, 3: {2, 3, 3}}}
	assert.Equal(t, 5.0, p.Join().Split(2).Unknown)
	assert.Equal(t, 8.0, p.Join().Split(1).Fail)
	p.Count = 4
	assert.Nil(t, p.Join())
}

func TestOfTooManyBucketsOnlyTheCountIsKept(t *testing.T) {
	for buckets, kept := range map[int]int{2048: 2048, 2049: 1} {
		point := pmetric.NewHistogramDataPoint()
		point.SetCount(uint64(buckets))
		point.BucketCounts().Append(1)
		for bound := range buckets - 1 {
			point.ExplicitBounds().Append(float64(bound))
			point.BucketCounts().Append(1)
		}
		assert.Len(t, FromExplicit(point), kept)
		assert.Equal(t, float64(buckets), FromExplicit(point).Total())
	}
}

func TestALimitIsOnABoundOnlyWithinRounding(t *testing.T) {
	h := Histogram{{0, 1, 3}, {1, 2, 4}}
	assert.Zero(t, h.Split(1+0.7e-9).Unknown)
	assert.Equal(t, 4.0, h.Split(1+1.5e-9).Unknown)
}

func TestOnlyTheUsedExponentialBucketsCountTowardsTheLimit(t *testing.T) {
	point := pmetric.NewExponentialHistogramDataPoint()
	point.SetScale(10)
	point.SetCount(3)
	point.Positive().BucketCounts().FromRaw(append(make([]uint64, 3000), 3))
	assert.Equal(t, 3.0, FromExponential(point).Split(1).Fail)

	point.SetCount(3000)
	point.Positive().BucketCounts().FromRaw(slices.Repeat([]uint64{1}, 3000))
	assert.Equal(t, Boundless(3000), FromExponential(point))
}

func TestALimitCutsOnlyABucketThatHasABound(t *testing.T) {
	assert.Equal(t, &Bucket{1, 2, 4}, Histogram{{0, 1, 3}, {1, 2, 4}}.Split(1.5).Cut)
	assert.Nil(t, Boundless(4).Split(1.5).Cut)
}
