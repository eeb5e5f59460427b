package capture

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
)

func parsePrometheus(text []byte) (families map[string]*dto.MetricFamily, err error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	defer func() {
		// The parser panics on some malformed lines.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("not a valid Prometheus scrape: %v", cause)
		}
	}()
	return parser.TextToMetricFamilies(bytes.NewReader(text))
}

// appendFamily gives a family the shape that the Prometheus receiver does. No engine metric is a summary.
func appendFamily(list pmetric.MetricSlice, family *dto.MetricFamily) {
	if family.GetType() == dto.MetricType_SUMMARY {
		return
	}
	metric := list.AppendEmpty()
	metric.SetName(family.GetName())
	metric.SetDescription(family.GetHelp())
	var numbers pmetric.NumberDataPointSlice
	switch family.GetType() {
	case dto.MetricType_HISTOGRAM:
		metric.SetEmptyHistogram().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
		for _, sample := range family.GetMetric() {
			appendHistogram(metric.Histogram().DataPoints(), sample)
		}
		return
	case dto.MetricType_COUNTER:
		metric.SetEmptySum().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
		metric.Sum().SetIsMonotonic(true)
		numbers = metric.Sum().DataPoints()
	default:
		numbers = metric.SetEmptyGauge().DataPoints()
	}
	for _, sample := range family.GetMetric() {
		point := numbers.AppendEmpty()
		putLabels(point.Attributes(), sample)
		point.SetDoubleValue(sample.GetCounter().GetValue() + sample.GetGauge().GetValue() + sample.GetUntyped().GetValue())
	}
}

// appendHistogram leaves out a histogram with no count, or with buckets that do not add up.
func appendHistogram(points pmetric.HistogramDataPointSlice, sample *dto.Metric) {
	h := sample.GetHistogram()
	if h == nil || h.SampleCount == nil {
		return
	}
	var buckets promdata.Buckets
	slices.SortStableFunc(h.Bucket, func(a, b *dto.Bucket) int { return cmp.Compare(a.GetUpperBound(), b.GetUpperBound()) })
	for _, bucket := range h.Bucket {
		if !math.IsInf(bucket.GetUpperBound(), 1) {
			buckets.Add(bucket.GetUpperBound(), float64(bucket.GetCumulativeCount()))
		}
	}
	if buckets.Add(math.Inf(1), float64(h.GetSampleCount())); !buckets.Whole() {
		return
	}
	point := points.AppendEmpty()
	buckets.CopyTo(point)
	point.SetSum(h.GetSampleSum())
	putLabels(point.Attributes(), sample)
}

func putLabels(attributes pcommon.Map, sample *dto.Metric) {
	for _, pair := range sample.GetLabel() {
		attributes.PutStr(pair.GetName(), pair.GetValue())
	}
}
