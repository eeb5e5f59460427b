package emit

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// payloadBytes keeps one export under the default message limits of Kafka (1 MB) and gRPC (4 MiB).
	payloadBytes = 512 << 10
	// The encoded size of a point, an attribute and an exemplar, text aside, rounded up.
	pointBytes, attributeBytes, exemplarBytes = 40, 10, 56
)

var stale = pmetric.DefaultDataPointFlags.WithNoRecordedValue(true)

// payload is one export in the making.
type payload struct {
	settings *Settings
	batch    pmetric.Metrics
	list     pmetric.MetricSlice
	points   map[*metrics.Metric]pmetric.NumberDataPointSlice
	bytes    int
	// onAccepted records the payload's content as delivered.
	onAccepted []func()
}

func newPayload(settings *Settings) *payload {
	batch := pmetric.NewMetrics()
	resource := batch.ResourceMetrics().AppendEmpty()
	settings.Resource.CopyTo(resource.Resource())
	scope := resource.ScopeMetrics().AppendEmpty()
	scope.Scope().SetName(settings.Scope)
	scope.Scope().SetVersion(settings.Version)
	return &payload{settings: settings, batch: batch, list: scope.Metrics(), points: map[*metrics.Metric]pmetric.NumberDataPointSlice{}}
}

func (p *payload) pointsOf(m *metrics.Metric) pmetric.NumberDataPointSlice {
	points, found := p.points[m]
	if found {
		return points
	}
	metric := p.list.AppendEmpty()
	metric.SetName(m.Name)
	metric.SetUnit(m.Unit)
	metric.SetDescription(m.Description)
	if m.Counter {
		sum := metric.SetEmptySum()
		sum.SetIsMonotonic(true)
		sum.SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
		if p.settings.Delta {
			sum.SetAggregationTemporality(pmetric.AggregationTemporalityDelta)
		}
		points = sum.DataPoints()
	} else {
		points = metric.SetEmptyGauge().DataPoints()
	}
	p.points[m] = points
	return points
}

func (p *payload) add(s series, start, at int64, value float64) pmetric.NumberDataPoint {
	point := p.addPoint(s, start, at)
	point.SetDoubleValue(value)
	return point
}

// addStale ends a series. The point has no value, or a backend that ignores the flag would store a 0.
func (p *payload) addStale(s series, start, at int64) {
	if p.settings.StaleMarkers {
		p.addPoint(s, start, at).SetFlags(stale)
	}
}

func (p *payload) addPoint(s series, start, at int64) pmetric.NumberDataPoint {
	point := p.pointsOf(s.metric).AppendEmpty()
	point.SetStartTimestamp(pcommon.Timestamp(start))
	point.SetTimestamp(pcommon.Timestamp(at))
	p.bytes += pointBytes
	attributes := point.Attributes()
	attributes.EnsureCapacity(1 + len(p.settings.Dimensions) + len(s.attributes))
	put := func(key, value string) {
		if value != "" {
			attributes.PutStr(key, value)
			p.bytes += attributeBytes + len(key) + len(value)
		}
	}
	put(metrics.PolicyNameKey, s.policy)
	for name, value := range s.group.Values(p.settings.Dimensions) {
		put(selector.Exported(name), value)
	}
	if s.group == selector.Overflow {
		attributes.PutBool(metrics.OverflowKey, true)
	}
	for _, a := range s.attributes {
		put(a.key, a.value)
	}
	return point
}

func (p *payload) addExemplar(point pmetric.NumberDataPoint, e tally.Exemplar) {
	exemplar := point.Exemplars().AppendEmpty()
	exemplar.SetTraceID(e.TraceID)
	exemplar.SetSpanID(e.SpanID)
	exemplar.SetTimestamp(pcommon.Timestamp(e.Time))
	exemplar.SetDoubleValue(e.Weight)
	p.bytes += exemplarBytes
}
