// Package metricsink keeps exported metrics as a backend would, for the demo and the tests.
package metricsink

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// Series is every point received for one metric, resource and set of attributes.
type Series struct {
	Name       string
	Attributes map[string]string
	Delta      bool
	// Points are in the order of their times.
	Points []pmetric.NumberDataPoint
}

// Stale tells whether the series has been ended.
func (s *Series) Stale() bool { return s.Points[len(s.Points)-1].Flags().NoRecordedValue() }

// Value is the last value before any stale marker, or the sum of deltas.
func (s *Series) Value() (value float64) {
	for _, point := range s.Points {
		number := point.DoubleValue() + float64(point.IntValue())
		switch {
		case point.Flags().NoRecordedValue():
		case s.Delta:
			value += number
		default:
			value = number
		}
	}
	return value
}

// Sink is a metrics consumer. Its zero value is ready, and it is safe for concurrent use.
type Sink struct {
	mu     sync.Mutex
	series map[string]*Series
	byName map[string][]*Series
}

// Capabilities implements consumer.Metrics.
func (*Sink) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

// ConsumeMetrics keeps the points of sums and gauges.
func (r *Sink) ConsumeMetrics(_ context.Context, metrics pmetric.Metrics) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.series == nil {
		r.series, r.byName = map[string]*Series{}, map[string][]*Series{}
	}
	for _, resource := range metrics.ResourceMetrics().All() {
		origin := fmt.Sprint(Texts(resource.Resource().Attributes()))
		for _, scope := range resource.ScopeMetrics().All() {
			for _, metric := range scope.Metrics().All() {
				delta := metric.Type() == pmetric.MetricTypeSum && metric.Sum().AggregationTemporality() == pmetric.AggregationTemporalityDelta
				r.add(origin, metric.Name(), walk.Numbers(metric), delta)
			}
		}
	}
	return nil
}

func (r *Sink) add(origin, name string, points pmetric.NumberDataPointSlice, delta bool) {
	for _, point := range points.All() {
		attributes := Texts(point.Attributes())
		id := fmt.Sprint(origin, name, attributes)
		s := r.series[id]
		if s == nil {
			s = &Series{Name: name, Attributes: attributes, Delta: delta}
			r.series[id], r.byName[name] = s, append(r.byName[name], s)
		}
		at := len(s.Points)
		for at > 0 && s.Points[at-1].Timestamp() > point.Timestamp() {
			at--
		}
		s.Points = slices.Insert(s.Points, at, point)
	}
}

// Texts returns attributes as text.
func Texts(attributes pcommon.Map) map[string]string {
	texts := make(map[string]string, attributes.Len())
	for key, value := range attributes.All() {
		texts[key] = value.AsString()
	}
	return texts
}

// Find returns the series that a query selects. A query is a metric's name
// and then any number of key=value, separated by spaces; "key=" asks for no value.
func (r *Sink) Find(query string) []*Series {
	r.mu.Lock()
	defer r.mu.Unlock()
	words := strings.Fields(query)
	var found []*Series
	for _, s := range r.byName[words[0]] {
		differs := slices.ContainsFunc(words[1:], func(pair string) bool {
			key, value, _ := strings.Cut(pair, "=")
			return s.Attributes[key] != value
		})
		if !differs {
			found = append(found, &Series{s.Name, s.Attributes, s.Delta, slices.Clone(s.Points)})
		}
	}
	return found
}

// Live returns the selected series that have not been ended.
func (r *Sink) Live(query string) []*Series {
	return slices.DeleteFunc(r.Find(query), (*Series).Stale)
}

// Sum adds up the values of the selected series.
func (r *Sink) Sum(query string) (sum float64) {
	for _, s := range r.Find(query) {
		sum += s.Value()
	}
	return sum
}
