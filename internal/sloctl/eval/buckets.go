package eval

import (
	"math"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// buckets are what the histograms of one group of engines gained in the period.
type buckets map[policy.Key]histogram.Sum

func (n *scrapes) addBuckets(id tally.GroupID, key policy.Key, gained histogram.Histogram, at int64) {
	if !n.period.holds(at) {
		return
	}
	if n.buckets[id] == nil {
		n.buckets[id] = buckets{}
	}
	if n.buckets[id][key] == nil {
		n.buckets[id][key] = histogram.Sum{}
	}
	n.buckets[id][key].Add(gained)
}

func (e *Evaluation) histogramOf(key policy.Key) (all histogram.Histogram) {
	for _, group := range e.buckets {
		all = all.With(group[key].Buckets())
	}
	return all
}

// boundaries returns the buckets' upper bounds in milliseconds, rising. Each is a whole number of nanoseconds, as a configuration's limits are.
func (e *Evaluation) boundaries(key policy.Key) (list []float64) {
	for _, b := range e.histogramOf(key) {
		nanos := math.Round(b.Upper * 1e9)
		if nanos*(1+histogram.OnBound/2) < b.Upper*1e9 {
			nanos++
		}
		if ms := nanos / float64(time.Millisecond); ms > 0 && ms <= TopLimitMS {
			list = append(list, ms)
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}
