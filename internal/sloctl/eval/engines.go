package eval

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/enginemetrics"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// engines gathers what engine metrics say, for each policy.
type engines struct {
	sources *source.Catalog
	tracker *enginemetrics.Tracker
	quiet   time.Duration
	// Engine metrics wait here to be put in order: as text, and as OTLP.
	scrapes []*capture.Scrape
	batches []pmetric.Metrics
	groups  []map[selector.Group]tally.Engines
	// timelines have the lost requests of each policy, and the load of all engines.
	timelines []Timeline
	// losses are by the policies that take the engines.
	losses map[selector.PolicySet]loss
}

// loss is the requests that engines show to have left no span, and those that may have left none.
type loss struct{ lost, unexplained float64 }

func (n *engines) init(e *evaluator) {
	n.sources = e.sources
	n.quiet, n.timelines = config.Quiet(e.Config), make([]Timeline, len(e.Policies))
	for range e.Policies {
		n.groups = append(n.groups, map[selector.Group]tally.Engines{})
	}
	n.tracker = enginemetrics.NewTracker(e.Config, e.Policies, func(id tally.GroupID, counts tally.Engines, at int64) {
		if sum, found := n.groups[id.Policy][id.Group]; found {
			sum.Merge(counts.Counts)
		} else {
			n.groups[id.Policy][id.Group] = counts
		}
		n.timelines[id.Policy].add(Moment{Start: at, Lost: counts.Offered() - counts.Ended()})
	}, e.Logger)
	n.losses = map[selector.PolicySet]loss{}
	n.tracker.OnLoss = func(policies selector.PolicySet, lost, unexplained float64) {
		n.losses[policies] = loss{n.losses[policies].lost + lost, n.losses[policies].unexplained + unexplained}
	}
}

func (n *engines) addScrape(s *capture.Scrape) {
	n.keepWhatIsRead(s.Metrics)
	n.scrapes = append(n.scrapes, s)
}

func (n *engines) addMetrics(metrics pmetric.Metrics) {
	if n.keepWhatIsRead(metrics); metrics.MetricCount() > 0 {
		n.batches = append(n.batches, metrics)
	}
}

func (n *engines) keepWhatIsRead(metrics pmetric.Metrics) {
	for _, resource := range metrics.ResourceMetrics().All() {
		for _, scope := range resource.ScopeMetrics().All() {
			scope.Metrics().RemoveIf(func(metric pmetric.Metric) bool { return n.sources.Metric(metric.Name()) == nil })
		}
	}
}

// count takes the metrics in order. Scrapes that have no time are spread from first to last.
func (n *engines) count(first, last time.Time, warn func(string)) {
	type timed struct {
		at      time.Time
		metrics pmetric.Metrics
	}
	batches := make([]timed, len(n.batches))
	for i, metrics := range n.batches {
		batches[i] = timed{walk.Latest(metrics).AsTime(), metrics}
	}
	slices.SortStableFunc(batches, func(a, b timed) int { return a.at.Compare(b.at) })
	for _, b := range batches {
		n.tracker.Read(b.metrics, b.at)
		n.tracker.Settle(b.at, n.quiet)
		n.sampleLoad(b.at)
	}
	n.tracker.Drain()
	n.tracker.FromFiles = true
	for _, s := range capture.Order(n.scrapes, first, last, warn) {
		n.tracker.Read(s.Metrics, s.Time.AsTime())
		n.tracker.Drain()
		n.sampleLoad(s.Time.AsTime())
	}
}

func (n *engines) sampleLoad(at time.Time) {
	// With room for no group, all engines are summed in one.
	for _, load := range n.tracker.Loads(at, 0) {
		if load.Running == nil {
			continue
		}
		for i := range n.timelines {
			n.timelines[i].add(Moment{Start: at.UnixNano(), Running: *load.Running, Waiting: *cmp.Or(load.Waiting, new(0.0)), Samples: 1})
		}
	}
}
