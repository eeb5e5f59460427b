package fleetsim

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// Scrape is one attempt to read a pod's metrics, or the stale markers that follow a target's removal.
type Scrape struct {
	Pod Pod
	// At is its timestamp. It may arrive later.
	At time.Duration
	// Answered tells that the pod answered, so that there is a Text.
	Answered bool
	// Removed tells that the pod is no longer a target.
	Removed bool

	series []series
}

// Delivery is a batch that has a scrape, or a piece of one.
type Delivery struct {
	*Scrape
	part []series
}

func timestamp(start time.Time, at time.Duration) pcommon.Timestamp {
	return pcommon.NewTimestampFromTime(start.Add(at))
}

// Metrics gives the batch as the Prometheus receiver would, for a run that began at start.
func (d *Delivery) Metrics(start time.Time) pmetric.Metrics {
	metrics := pmetric.NewMetrics()
	resource := metrics.ResourceMetrics().AppendEmpty()
	attributes := resource.Resource().Attributes()
	attributes.PutStr("service.name", "engines")
	attributes.PutStr("service.instance.id", d.Pod.Address)
	attributes.PutStr(PodNameKey, d.Pod.Name)
	if d.Pod.Role != Whole {
		attributes.PutStr(RoleKey, string(d.Pod.Role))
	}
	scope := resource.ScopeMetrics().AppendEmpty()
	scope.Scope().SetName("github.com/open-telemetry/opentelemetry-collector-contrib/receiver/prometheusreceiver")

	var metric pmetric.Metric
	for i, s := range d.part {
		if i == 0 || s.name != d.part[i-1].name {
			metric = scope.Metrics().AppendEmpty()
			s.describe(metric)
		}
		point := s.appendPoint(metric)
		point.SetTimestamp(timestamp(start, d.At))
		point.SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(s.stale))
		if s.hasCreated && !s.stale {
			point.SetStartTimestamp(timestamp(start, s.created))
		}
		point.Attributes().EnsureCapacity(len(s.labels))
		for _, l := range s.labels {
			point.Attributes().PutStr(l.name, l.value)
		}
	}
	return metrics
}

func (f family) describe(metric pmetric.Metric) {
	metric.SetName(f.name)
	switch f.kind {
	case gaugeType:
		metric.SetEmptyGauge()
	case counterType:
		metric.SetEmptySum().SetIsMonotonic(true)
		metric.Sum().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	case histogramType:
		metric.SetEmptyHistogram().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	}
}

type dataPoint interface {
	Attributes() pcommon.Map
	SetTimestamp(pcommon.Timestamp)
	SetStartTimestamp(pcommon.Timestamp)
	SetFlags(pmetric.DataPointFlags)
}

func (s series) appendPoint(metric pmetric.Metric) dataPoint {
	if s.kind == histogramType {
		point := metric.Histogram().DataPoints().AppendEmpty()
		point.ExplicitBounds().FromRaw(s.bounds)
		if s.stale {
			point.BucketCounts().FromRaw(make([]uint64, len(s.bounds)+1))
			return point
		}
		point.BucketCounts().FromRaw(s.buckets)
		point.SetCount(s.count())
		point.SetSum(s.value)
		return point
	}
	var point pmetric.NumberDataPoint
	if s.kind == gaugeType {
		point = metric.Gauge().DataPoints().AppendEmpty()
	} else {
		point = metric.Sum().DataPoints().AppendEmpty()
	}
	if !s.stale {
		point.SetDoubleValue(s.value)
	}
	return point
}

// Text gives what the pod answered, in Prometheus's text format, for a run that began at start.
func (s *Scrape) Text(start time.Time) []byte {
	var values, births exposition
	for _, one := range s.series {
		if one.stale || one.identity == upSeries {
			continue
		}
		values.declare(one.name, one.kind)
		if one.kind == histogramType {
			values.histogram(one)
		} else {
			values.sample(one.name, one.labelText, one.value)
		}
		if one.hasCreated {
			name := strings.TrimSuffix(one.name, "_total") + "_created"
			births.declare(name, gaugeType)
			births.sample(name, one.labelText, float64(start.Add(one.created).UnixMicro())/1e6)
		}
	}
	return append(values.Bytes(), births.Bytes()...)
}

// exposition is Prometheus text in the making.
type exposition struct {
	bytes.Buffer
	declared string
}

func (e *exposition) declare(name string, kind metricType) {
	if e.declared != name {
		e.declared = name
		fmt.Fprintf(e, "# TYPE %s %s\n", name, kind)
	}
}

func (e *exposition) sample(name, labels string, value float64) {
	e.WriteString(name)
	if labels != "" {
		e.WriteString("{" + labels + "}")
	}
	e.WriteString(" " + strconv.FormatFloat(value, 'f', -1, 64) + "\n")
}

func (e *exposition) histogram(s series) {
	var atMost uint64
	for i, count := range s.buckets {
		atMost += count
		bound := "+Inf"
		if i < len(s.bounds) {
			bound = strconv.FormatFloat(s.bounds[i], 'f', -1, 64)
		}
		e.sample(s.name+"_bucket", strings.TrimPrefix(s.labelText+`,le="`+bound+`"`, ","), float64(atMost))
	}
	e.sample(s.name+"_count", s.labelText, float64(atMost))
	e.sample(s.name+"_sum", s.labelText, s.value)
}
