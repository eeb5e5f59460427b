package source

import (
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// Page tells whose each of one resource's metrics is, where several programs use the same name.
type Page struct {
	// Follows, if set, tells whether the resource is already known to be the source's.
	Follows func(*Source) bool

	catalog  *Catalog
	resource pmetric.ResourceMetrics
	// signed has the sources whose signs have been looked for.
	signed map[*Source]bool
}

// NewPage returns the page of a resource's metrics.
func (c *Catalog) NewPage(resource pmetric.ResourceMetrics) Page {
	return Page{catalog: c, resource: resource}
}

// Metric returns what one of the page's metrics is, or nil if it is no source's. The scope is the instrumentation's name.
func (p *Page) Metric(scope string, metric pmetric.Metric) *Metric {
	known := p.catalog.metrics[metric.Name()]
	for known != nil && (!known.Source.ownsSome(scope, metric) || !p.isSigned(known.Source)) {
		known = known.next
	}
	return known
}

func (p *Page) isSigned(s *Source) bool {
	if len(s.Labels.signs) == 0 {
		return true
	}
	signed, known := p.signed[s]
	if !known {
		if p.signed == nil {
			p.signed = map[*Source]bool{}
		}
		signed = p.hasAny(s.Labels.signs) || (p.Follows != nil && p.Follows(s))
		p.signed[s] = signed
	}
	return signed
}

func (p *Page) hasAny(names []string) bool {
	for _, scope := range p.resource.ScopeMetrics().All() {
		for _, metric := range scope.Metrics().All() {
			if slices.Contains(names, metric.Name()) {
				return true
			}
		}
	}
	return false
}

// ownsSome tells whether any of the metric's series is the source's.
func (s *Source) ownsSome(scope string, metric pmetric.Metric) bool {
	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		return ownsAny(&s.Labels, scope, metric.Gauge().DataPoints())
	case pmetric.MetricTypeSum:
		return ownsAny(&s.Labels, scope, metric.Sum().DataPoints())
	case pmetric.MetricTypeHistogram:
		return ownsAny(&s.Labels, scope, metric.Histogram().DataPoints())
	case pmetric.MetricTypeExponentialHistogram:
		return ownsAny(&s.Labels, scope, metric.ExponentialHistogram().DataPoints())
	default:
		return s.Labels.Owns(scope, pcommon.NewMap())
	}
}

type labelled interface{ Attributes() pcommon.Map }

type points[P labelled] interface {
	Len() int
	At(int) P
}

func ownsAny[P labelled, S points[P]](l *Labels, scope string, all S) bool {
	for i := range all.Len() {
		if l.Owns(scope, all.At(i).Attributes()) {
			return true
		}
	}
	return all.Len() == 0 && l.Owns(scope, pcommon.NewMap())
}
