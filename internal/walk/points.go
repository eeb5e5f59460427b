package walk

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// Numbers returns the points of a sum or a gauge, and none for other types.
func Numbers(metric pmetric.Metric) pmetric.NumberDataPointSlice {
	switch metric.Type() {
	case pmetric.MetricTypeSum:
		return metric.Sum().DataPoints()
	case pmetric.MetricTypeGauge:
		return metric.Gauge().DataPoints()
	default:
		return pmetric.NewNumberDataPointSlice()
	}
}

// Histograms returns the points of an explicit histogram, and none for other types.
func Histograms(metric pmetric.Metric) pmetric.HistogramDataPointSlice {
	if metric.Type() == pmetric.MetricTypeHistogram {
		return metric.Histogram().DataPoints()
	}
	return pmetric.NewHistogramDataPointSlice()
}

// Point is the times that every kind of data point has.
type Point interface {
	Timestamp() pcommon.Timestamp
	SetTimestamp(pcommon.Timestamp)
	StartTimestamp() pcommon.Timestamp
	SetStartTimestamp(pcommon.Timestamp)
}

// Points visits every data point.
func Points(metrics pmetric.Metrics, visit func(Point)) {
	for metric := range Metrics(metrics) {
		switch metric.Type() {
		case pmetric.MetricTypeHistogram:
			visitAll(metric.Histogram().DataPoints(), visit)
		case pmetric.MetricTypeExponentialHistogram:
			visitAll(metric.ExponentialHistogram().DataPoints(), visit)
		case pmetric.MetricTypeSummary:
			visitAll(metric.Summary().DataPoints(), visit)
		default:
			visitAll(Numbers(metric), visit)
		}
	}
}

func visitAll[P Point, Points list[P]](points Points, visit func(Point)) {
	for _, point := range points.All() {
		visit(point)
	}
}

// Latest returns the time of the latest data point.
func Latest(metrics pmetric.Metrics) (latest pcommon.Timestamp) {
	Points(metrics, func(p Point) { latest = max(latest, p.Timestamp()) })
	return latest
}
