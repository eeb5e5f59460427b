package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/config"

	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/label"
	"github.com/otelcol-slo/otelcol-slo/internal/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// coverageSlack is how far the spans may outnumber the engines' count, or fall short of it, before the two are not one run.
const coverageSlack = 0.1

// engines gathers what engine metrics say, for each policy.
type engines struct {
	tracker *scrape.Tracker
	quiet   time.Duration
	scrapes []*capture.Scrape
	groups  []map[label.Group]tally.Engines
	// timelines have the lost requests of each policy, and the load of all engines.
	timelines []Timeline
}

func (n *engines) init(e *evaluator) {
	n.quiet, n.timelines = config.Quiet(e.Config), make([]Timeline, len(e.Rules))
	for range e.Rules {
		n.groups = append(n.groups, map[label.Group]tally.Engines{})
	}
	n.tracker = scrape.NewTracker(e.Config.Dimensions, e.Rules, func(id tally.GroupID, counts tally.Engines, at int64) {
		if sum, found := n.groups[id.Policy][id.Group]; found {
			sum.Merge(counts.Counts)
		} else {
			n.groups[id.Policy][id.Group] = counts
		}
		n.timelines[id.Policy].add(Moment{Start: at, Lost: counts.Offered() - counts.Ended()})
	}, e.Logger)
}

// addScrape keeps only the metrics that are read, since scrapes must wait to be put in order.
func (n *engines) addScrape(s *capture.Scrape) {
	s.Metrics.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().RemoveIf(func(metric pmetric.Metric) bool {
		return source.LookupMetric(metric.Name()) == nil
	})
	n.scrapes = append(n.scrapes, s)
}

func (n *engines) addMetrics(metrics pmetric.Metrics) {
	at := walk.Latest(metrics).AsTime()
	n.tracker.Read(metrics, at)
	n.tracker.Settle(at, n.quiet)
	n.sampleLoad(at)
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

// attachEngines counts the scrapes, and gives each server policy's evaluations their engines.
func (e *evaluator) attachEngines() {
	e.engines.tracker.HasSpans, e.engines.tracker.FromFiles = len(e.evaluations) > 0, len(e.engines.scrapes) > 0
	first, last := time.Now(), time.Now()
	if i := slices.IndexFunc(e.evaluations, func(found *Evaluation) bool { return found.last > 0 }); i >= 0 {
		first, last = time.Unix(0, e.evaluations[i].first), time.Unix(0, e.evaluations[i].last)
	}
	for _, s := range capture.Order(e.engines.scrapes, first, last, e.warn) {
		e.engines.tracker.Read(s.Metrics, s.Time.AsTime())
		e.engines.tracker.Drain()
		e.engines.sampleLoad(s.Time.AsTime())
	}
	e.engines.tracker.Drain()
	for i, rule := range e.Rules {
		if !rule.CountsClients() && !e.artifacts.present() && len(e.engines.groups[i]) > 0 {
			e.attachToPolicy(i)
		}
	}
}

func (e *evaluator) attachToPolicy(i int) {
	p, groups := e.Rules[i].Policy, e.engines.groups[i]
	own := slices.DeleteFunc(slices.Clone(e.evaluations), func(found *Evaluation) bool { return found.Policy != p })
	// Spans and scrapes need not name their groups alike. Then the engines can only be taken as a whole.
	if slices.ContainsFunc(own, func(found *Evaluation) bool { return groups[found.group].Counts == nil }) {
		whole, spans := tally.NewEngines(p), tally.NewRequests(p)
		for _, counts := range groups {
			whole.Merge(counts.Counts)
		}
		for _, evaluation := range own {
			evaluation.Engines, evaluation.EngineTimeline = &whole, &e.engines.timelines[i]
			spans.Merge(evaluation.Requests.Counts)
		}
		partial := e.reconcile(whole, spans)
		for _, evaluation := range own {
			evaluation.PartlyScraped = partial
		}
		return
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		counts, evaluation := groups[group], e.evaluation(evaluationKey{policy: p, group: group}, e.Sources[i])
		if evaluation.Engines != nil { // Several groups have overflowed into one.
			evaluation.Engines.Merge(counts.Counts)
			continue
		}
		if evaluation.Engines = &counts; len(groups) == 1 {
			evaluation.EngineTimeline = &e.engines.timelines[i]
		}
		if evaluation.Requests.Total() == 0 {
			evaluation.Population = EngineMetrics
		} else {
			evaluation.PartlyScraped = e.reconcile(counts, evaluation.Requests)
		}
	}
}

// reconcile counts as finished the few spans that ended after the last scrape, and warns of a wider mismatch.
// It tells whether the scrapes miss much of the run.
func (e *evaluator) reconcile(counts tally.Engines, spans tally.Requests) (partial bool) {
	extra, slack := spans.Total()-counts.Ended(), coverageSlack*counts.Ended()
	switch {
	case extra > slack || -extra > slack:
		e.warn(fmt.Sprintf("policy %s: there are %.0f spans, but the scrapes show %.0f finished requests, so offered attainment is at best an estimate",
			counts.Columns.Policy.Name, spans.Total(), counts.Ended()))
	case extra > 0:
		counts.AddResults([tally.NumResults]float64{tally.Finished: extra}, false)
	}
	return extra > slack
}
