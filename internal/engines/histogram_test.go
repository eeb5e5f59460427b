package engines

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"pgregory.net/rapid"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

func newTTFT() (pmetric.Metrics, pmetric.Metric) {
	metrics := pmetric.NewMetrics()
	metric := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
	metric.SetName(ttftName)
	return metrics, metric
}

func explicit(values, bounds []float64, temporality pmetric.AggregationTemporality) pmetric.Metrics {
	metrics, metric := newTTFT()
	metric.SetEmptyHistogram().SetAggregationTemporality(temporality)
	counts := make([]uint64, len(bounds)+1)
	for _, value := range values {
		i, _ := slices.BinarySearch(bounds, value)
		counts[i]++
	}
	point := metric.Histogram().DataPoints().AppendEmpty()
	point.ExplicitBounds().FromRaw(bounds)
	point.BucketCounts().FromRaw(counts)
	point.SetCount(uint64(len(values)))
	return metrics
}

func exponential(values []float64, scale int, temporality pmetric.AggregationTemporality) pmetric.Metrics {
	metrics, metric := newTTFT()
	metric.SetEmptyExponentialHistogram().SetAggregationTemporality(temporality)
	point := metric.ExponentialHistogram().DataPoints().AppendEmpty()
	index := func(value float64) int { return int(math.Ceil(math.Ldexp(math.Log2(value), scale))) - 1 }
	counts, offset := make([]uint64, 200), index(0.001)
	for _, value := range values {
		if value == 0 {
			point.SetZeroCount(point.ZeroCount() + 1)
		} else {
			counts[index(value)-offset]++
		}
	}
	point.SetScale(int32(scale))
	point.Positive().SetOffset(int32(offset))
	point.Positive().BucketCounts().FromRaw(counts)
	point.SetCount(uint64(len(values)))
	return metrics
}

// The bounds or the scale may change at any scrape, without a restart.
func TestBoundsHoldTheTrueShare(t *testing.T) {
	milliseconds := rapid.OneOf(rapid.IntRange(0, 3000), rapid.SampledFrom([]int{100, 250, 300, 1000}))
	seconds := rapid.Map(milliseconds, func(ms int) float64 { return float64(ms) / 1000 })
	fixture.Check(t, func(rt *rapid.T) {
		limit := time.Duration(max(1, milliseconds.Draw(rt, "limit"))) * time.Millisecond
		temporality := rapid.SampledFrom([]pmetric.AggregationTemporality{pmetric.AggregationTemporalityCumulative, pmetric.AggregationTemporalityDelta}).Draw(rt, "temporality")
		isExponential, c := rapid.Bool().Draw(rt, "exponential"), newCounter(t, "server.ttft: "+limit.String())
		var all, bounds []float64
		scale := 0
		for i := range 6 {
			var values []float64
			if i > 0 {
				values = rapid.SliceOfN(seconds, 0, 30).Draw(rt, "values")
			}
			if all = append(all, values...); temporality == pmetric.AggregationTemporalityCumulative {
				values = all
			}
			if i == 0 || rapid.IntRange(0, 3).Draw(rt, "change") == 0 {
				bounds = slices.Compact(slices.Sorted(slices.Values(rapid.SliceOfN(seconds, 0, 8).Draw(rt, "bounds"))))
				scale = rapid.IntRange(-2, 4).Draw(rt, "scale")
			}
			metrics := explicit(values, bounds, temporality)
			if isExponential {
				metrics = exponential(values, scale, temporality)
			}
			walk.Points(metrics, func(p walk.Point) { p.SetTimestamp(pcommon.Timestamp(1+i) * 5e9) })
			c.read(metrics)
		}
		passed := len(slices.DeleteFunc(slices.Clone(all), func(v float64) bool { return v > float64(limit.Milliseconds())/1000 }))
		got := c.observed(0)
		require.Equal(rt, float64(len(all)), got[0]+got[1]+got[2])
		require.LessOrEqual(rt, got[0], float64(passed))
		require.GreaterOrEqual(rt, got[0]+got[1], float64(passed))
	})
}

func TestBrokenPointsAreLeftOut(t *testing.T) {
	for name, spoil := range map[string]func(pmetric.HistogramDataPoint){
		"a stale marker":   func(p pmetric.HistogramDataPoint) { p.SetFlags(p.Flags().WithNoRecordedValue(true)) },
		"a wrong count":    func(p pmetric.HistogramDataPoint) { p.SetCount(99) },
		"a NaN bound":      func(p pmetric.HistogramDataPoint) { p.ExplicitBounds().SetAt(0, math.NaN()) },
		"unsorted bounds":  func(p pmetric.HistogramDataPoint) { p.ExplicitBounds().SetAt(0, 9) },
		"a bound too many": func(p pmetric.HistogramDataPoint) { p.ExplicitBounds().Append(9) },
		"a wrapped count":  func(p pmetric.HistogramDataPoint) { p.BucketCounts().FromRaw([]uint64{2, math.MaxUint64, 0}) },
	} {
		c := newCounter(t, "server.ttft: 1s")
		for i, values := range [][]float64{{0.5, 0.5}, {5}, {0.5, 0.5, 0.5, 5}} {
			metrics := explicit(values, []float64{1, 2}, pmetric.AggregationTemporalityCumulative)
			walk.Points(metrics, func(p walk.Point) {
				if p.SetTimestamp(pcommon.Timestamp(1+i) * 5e9); i == 1 {
					spoil(p.(pmetric.HistogramDataPoint))
				}
			})
			c.read(metrics)
		}
		assert.Equal(t, observed{1, 0, 1}, c.observed(0), name)
	}
}
