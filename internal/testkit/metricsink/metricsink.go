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
func (sink *Sink) ConsumeMetrics(_ context.Context, metrics pmetric.Metrics) error {
	sink.mu.Lock()
	defer sink.mu.Unlock()
	if sink.series == nil {
		sink.series, sink.byName = map[string]*Series{}, map[string][]*Series{}
	}
	for _, resource := range metrics.ResourceMetrics().All() {
		origin := fmt.Sprint(Texts(resource.Resource().Attributes()))
		for _, scope := range resource.ScopeMetrics().All() {
			for _, metric := range scope.Metrics().All() {
				delta := metric.Type() == pmetric.MetricTypeSum && metric.Sum().AggregationTemporality() == pmetric.AggregationTemporalityDelta
				sink.add(origin, metric.Name(), walk.Numbers(metric), delta)
			}
		}
	}
	return nil
}

func (sink *Sink) add(origin, name string, points pmetric.NumberDataPointSlice, delta bool) {
	for _, point := range points.All() {
		attributes := Texts(point.Attributes())
		id := fmt.Sprint(origin, name, attributes)
		s := sink.series[id]
		if s == nil {
			s = &Series{Name: name, Attributes: attributes, Delta: delta}
			sink.series[id], sink.byName[name] = s, append(sink.byName[name], s)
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
func (sink *Sink) Find(query string) []*Series {
	sink.mu.Lock()
	defer sink.mu.Unlock()
	words := strings.Fields(query)
	var found []*Series
	for _, s := range sink.byName[words[0]] {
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
func (sink *Sink) Live(query string) []*Series {
	return slices.DeleteFunc(sink.Find(query), (*Series).Stale)
}

// Sum adds up the values of the selected series.
func (sink *Sink) Sum(query string) (sum float64) {
	for _, s := range sink.Find(query) {
		sum += s.Value()
	}
	return sum
}
