package source

import (
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// Scrape finds the source of each of one resource's metrics, where several programs use the same name.
type Scrape struct {
	// Follows, if set, reports whether the resource is already known to be the source's.
	Follows func(*Source) bool

	catalog  *Catalog
	resource pmetric.ResourceMetrics
	// signed has the sources whose signs have been looked for.
	signed map[*Source]bool
}

// NewScrape returns the Scrape of a resource's metrics.
func (c *Catalog) NewScrape(resource pmetric.ResourceMetrics) Scrape {
	return Scrape{catalog: c, resource: resource}
}

// Metric returns what one of the scrape's metrics is, or nil if it is no source's. The scope is the instrumentation's name.
func (sc *Scrape) Metric(scope string, metric pmetric.Metric) *Metric {
	known := sc.catalog.metrics[metric.Name()]
	for known != nil && (!known.Source.ownsSome(scope, metric) || !sc.isSigned(known.Source)) {
		known = known.next
	}
	return known
}

func (sc *Scrape) isSigned(s *Source) bool {
	if len(s.Labels.signs) == 0 {
		return true
	}
	signed, known := sc.signed[s]
	if !known {
		if sc.signed == nil {
			sc.signed = map[*Source]bool{}
		}
		signed = sc.hasAny(s.Labels.signs) || (sc.Follows != nil && sc.Follows(s))
		sc.signed[s] = signed
	}
	return signed
}

func (sc *Scrape) hasAny(names []string) bool {
	for _, scope := range sc.resource.ScopeMetrics().All() {
		for _, metric := range scope.Metrics().All() {
			if slices.Contains(names, metric.Name()) {
				return true
			}
		}
	}
	return false
}

// ownsSome reports whether any of the metric's series is the source's.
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
