package history

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/prometheus/common/model"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// family is a target's series of one metric.
type family struct {
	name   string
	points []*point
}

// point is the series that make one data point: a number, or the parts of a histogram.
type point struct {
	attributes         pcommon.Map
	number, count, sum *series
	// buckets are in order. Two have one bound where its spelling has changed, as from "1" to "1.0".
	buckets []*series
}

func familiesOf(t *target) (families []*family) {
	byName, points := map[string]*family{}, map[[2]string]*point{}
	for _, s := range t.series {
		if byName[s.family] == nil {
			byName[s.family] = &family{name: s.family}
			families = append(families, byName[s.family])
		}
		key := [2]string{s.family, s.labels.Fingerprint().String()}
		if points[key] == nil {
			points[key] = &point{attributes: attributesOf(s, t)}
			byName[s.family].points = append(byName[s.family].points, points[key])
		}
		points[key].add(s)
	}
	return families
}

// attributesOf leaves to the resource the labels that say where and by whom the series was scraped.
func attributesOf(s *series, t *target) pcommon.Map {
	labels := s.labels.Clone()
	maps.DeleteFunc(labels, func(name model.LabelName, _ model.LabelValue) bool {
		return t.labels[name] != "" && (slices.Contains(promdata.ScraperLabels, name) || slices.Contains(usualTargetLabels, name))
	})
	return mapOf(promdata.WithoutExported(labels))
}

func mapOf(labels model.LabelSet) pcommon.Map {
	attributes := pcommon.NewMap()
	for name, value := range labels {
		attributes.PutStr(string(name), string(value))
	}
	return attributes
}

// resourceOf has the target's labels, also under the names that the Prometheus receiver gives them.
func resourceOf(t *target) pcommon.Map {
	labels := t.labels.Merge(model.LabelSet{
		"service.name": t.labels[model.JobLabel], "service.instance.id": t.labels[model.InstanceLabel],
		"k8s.pod.name": t.pod(), "k8s.namespace.name": t.labels["namespace"],
	})
	maps.DeleteFunc(labels, func(_ model.LabelName, value model.LabelValue) bool { return value == "" })
	return mapOf(labels)
}

func (p *point) add(s *series) {
	switch s.part {
	case number:
		p.number = s
	case count:
		p.count = s
	case sum:
		p.sum = s
	case bucket:
		i, _ := slices.BinarySearchFunc(p.buckets, s.bound, func(b *series, bound float64) int { return cmp.Compare(b.bound, bound) })
		p.buckets = slices.Insert(p.buckets, i, s)
	}
}

// appendTo gives a scrape the shape that the Prometheus receiver does.
func (s scrape) appendTo(metrics pmetric.Metrics) {
	resource := metrics.ResourceMetrics().AppendEmpty()
	s.endpoint.resource.CopyTo(resource.Resource().Attributes())
	list := resource.ScopeMetrics().AppendEmpty().Metrics()
	stamp := pcommon.NewTimestampFromTime(s.at.Time())
	if s.isRemoval() || !s.target.answered(s.stored) {
		up := list.AppendEmpty()
		up.SetName(source.UpMetric)
		failed := up.SetEmptyGauge().DataPoints().AppendEmpty()
		failed.SetTimestamp(stamp)
		failed.SetDoubleValue(0)
		failed.SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(s.isRemoval()))
		return
	}
	if s.target.families == nil {
		s.target.families = familiesOf(s.target)
	}
	for _, f := range s.target.families {
		metric := list.AppendEmpty()
		metric.SetName(f.name)
		for _, p := range f.points {
			if p.number != nil {
				p.appendNumber(metric, s.stored, stamp)
			} else {
				p.appendHistogram(metric, s.stored, stamp)
			}
		}
	}
	list.RemoveIf(func(metric pmetric.Metric) bool { return metric.Type() == pmetric.MetricTypeEmpty })
}

// appendNumber makes a gauge of a counter too, as a scrape with no types does.
func (p *point) appendNumber(metric pmetric.Metric, stored model.Time, stamp pcommon.Timestamp) {
	value, found := p.number.at(stored)
	if !found {
		return
	}
	if metric.Type() == pmetric.MetricTypeEmpty {
		metric.SetEmptyGauge()
	}
	added := metric.Gauge().DataPoints().AppendEmpty()
	added.SetTimestamp(stamp)
	added.SetDoubleValue(value)
	p.attributes.CopyTo(added.Attributes())
}

// appendHistogram leaves out one with no total, or with buckets that do not add up.
func (p *point) appendHistogram(metric pmetric.Metric, stored model.Time, stamp pcommon.Timestamp) {
	var buckets promdata.Buckets
	for _, b := range p.buckets {
		if atMost, found := b.at(stored); found {
			buckets.Add(b.bound, atMost)
		}
	}
	if p.count != nil {
		if total, found := p.count.at(stored); found {
			buckets.Add(math.Inf(1), total)
		}
	}
	if !buckets.Whole() {
		return
	}
	if metric.Type() == pmetric.MetricTypeEmpty {
		metric.SetEmptyHistogram().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	}
	added := metric.Histogram().DataPoints().AppendEmpty()
	added.SetTimestamp(stamp)
	buckets.CopyTo(added)
	if p.sum != nil {
		seconds, _ := p.sum.at(stored)
		added.SetSum(seconds)
	}
	p.attributes.CopyTo(added.Attributes())
}
