package fleetsim

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

type metricType string

const (
	counterType   metricType = "counter"
	gaugeType     metricType = "gauge"
	histogramType metricType = "histogram"
)

// family is a metric's name and shape.
type family struct {
	name   string
	kind   metricType
	bounds []float64
}

func counter(name string) family                     { return family{name, counterType, nil} }
func gauge(name string) family                       { return family{name, gaugeType, nil} }
func histogram(name string, bounds []float64) family { return family{name, histogramType, bounds} }

func (f family) exists() bool { return f.name != "" }

type label struct{ name, value string }

// identity is the part of a series that never changes.
type identity struct {
	family
	labels []label
	// labelText is the labels as Prometheus text has them, without the braces.
	labelText  string
	created    time.Duration
	hasCreated bool
}

// series is one time series. A nil one stands for a metric that the dialect lacks, and ignores what it is told.
type series struct {
	*identity
	// value is a histogram's sum.
	value   float64
	buckets []uint64
	stale   bool
}

func (s *series) add(amount int) {
	if s != nil {
		s.value += float64(amount)
	}
}

func (s *series) set(value float64) {
	if s != nil {
		s.value = value
	}
}

func (s *series) observe(value float64) {
	if s != nil {
		bucket, _ := slices.BinarySearch(s.bounds, value)
		s.buckets[bucket]++
		s.value += value
	}
}

func (s *series) count() (count uint64) {
	for _, inBucket := range s.buckets {
		count += inBucket
	}
	return count
}

func (s series) sameAs(other series) bool {
	return s.name == other.name && s.labelText == other.labelText
}

// registry holds a process's series. As in Prometheus's clients, a series exists from its first use.
type registry struct {
	world *world
	all   []*series
}

func (r *registry) series(f family, labels ...label) *series {
	if !f.exists() {
		return nil
	}
	for _, s := range r.all {
		if s.name == f.name && slices.Equal(s.labels, labels) {
			return s
		}
	}
	var pairs []string
	for _, l := range labels {
		pairs = append(pairs, fmt.Sprintf("%s=%q", l.name, l.value))
	}
	// No two series are born in the same microsecond, even in pods that start together.
	r.world.series++
	born := r.world.now - time.Duration(r.world.series)*time.Microsecond
	s := &series{identity: &identity{
		family: f, labels: slices.Clone(labels), labelText: strings.Join(pairs, ","),
		created: born, hasCreated: r.world.facts.hasCreated && f.kind != gaugeType,
	}}
	if f.kind == histogramType {
		s.buckets = make([]uint64, len(f.bounds)+1)
	}
	r.all = append(r.all, s)
	return s
}

func (r *registry) snapshot() []series {
	copies := make([]series, len(r.all))
	for i, s := range r.all {
		copies[i] = *s
		copies[i].buckets = slices.Clone(s.buckets)
	}
	return copies
}
