package emit

import (
	"maps"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// EngineCounters lists the counters that engine metrics give a policy.
func EngineCounters(p *policy.Policy) *CounterSchema {
	schema, columns := &CounterSchema{policy: p.Name}, tally.EngineColumns{Policy: p}
	for result := range tally.NumResults {
		shownBy := always
		if result == tally.Abandoned {
			shownBy = columns.Watched() // Elsewhere, a zero would claim what is not known.
		}
		schema.addIf(shownBy, columns.Result(result), kindOf(metrics.EngineRequests, attribute{metrics.EngineResultKey, result.String()}))
	}
	for k := range tally.NumAbandonedKinds {
		schema.addIf(columns.Watched(), columns.Abandoned(k), kindOf(metrics.Abandoned, attribute{metrics.AbandonedKindKey, k.String()}))
	}
	if p.HasServerCriteria() {
		schema.add(columns.Killed(), kindOf(metrics.Killed))
	}
	for i, c := range p.Criteria {
		shownBy := always
		if c.Key.IsClient() {
			shownBy = columns.Gateway()
		}
		for _, o := range []judge.CriterionOutcome{judge.Pass, judge.Fail, judge.CriterionUnknown} {
			k := kindOf(metrics.Observations, attribute{metrics.CriterionKey, c.Key.String()}, attribute{metrics.CriterionOutcomeKey, o.String()})
			schema.addIf(shownBy, columns.Observations(i, o), k)
		}
	}
	return schema
}

// OutageCounters has the one counter that belongs to no policy.
var OutageCounters = &CounterSchema{counters: []counter{{kindOf(metrics.Outage), 0, always}}}

// addEngines adds the counters of each group of engines, and its gauges for each window.
func (pts *Points) addEngines(p *tally.PolicySnapshot, schema *CounterSchema, ignoreStopped bool) {
	for i := range p.Engines {
		group := &p.Engines[i]
		pts.groups = append(pts.groups, groupCounts{schema, group})
		for j, w := range group.Windows {
			evidence := assess.Evidence{Figures: p.Figures(nil, group, j), IgnoreStopped: ignoreStopped}
			pts.addEngineRatios(owner{p.Policy.Name, group.Group}, evidence, windowAttribute(w))
		}
	}
	for group, condition := range p.Conditions {
		pts.gauge(owner{p.Policy.Name, group}, kindOf(metrics.Overdue), condition.Overdue)
	}
	for group, engines := range p.Breaches {
		pts.gauge(owner{p.Policy.Name, group}, kindOf(metrics.QueueBreached), engines)
	}
}

func (pts *Points) addEngineRatios(o owner, evidence assess.Evidence, window attribute) {
	engines := evidence.Engines
	for i, c := range engines.Columns.Policy.Criteria {
		if share, found := engines.CriterionAttainment(i); found {
			pts.bounds(o, metrics.AggregateCriterionAttainment, share, window, attribute{metrics.CriterionKey, c.Key.String()})
		}
	}
	if joint, found := evidence.HistogramAttainment(); found {
		pts.bounds(o, metrics.AggregateAttainment, joint, window)
	}
	if completion, found := engines.Completion(); found {
		pts.gauge(o, kindOf(metrics.Completion, window), completion)
	}
}

// addOffered adds the figures that need both a policy's requests and its engines.
// Their dimensions need not agree, so each side is summed over its groups.
func (pts *Points) addOffered(p *tally.PolicySnapshot, ignoreStopped bool) {
	if len(p.Engines) == 0 {
		return
	}
	o := owner{policy: p.Policy.Name}
	for i, w := range p.Engines[0].Windows {
		evidence := assess.Evidence{Figures: p.Whole(i), IgnoreStopped: ignoreStopped}
		if offered, found := evidence.OfferedAttainment(); found {
			pts.bounds(o, metrics.OfferedAttainment, offered, windowAttribute(w))
		}
		if coverage, found := evidence.SpanCoverage(); found {
			pts.gauge(o, kindOf(metrics.SpanCoverage, windowAttribute(w)), coverage)
		}
	}
}

// addLoad adds how busy and how healthy one group of engines is.
func (pts *Points) addLoad(load tally.Load) {
	add := func(k kind, value *float64) {
		if value != nil {
			pts.gauge(owner{group: load.Group}, k, *value)
		}
	}
	add(kindOf(metrics.Load, attribute{metrics.EngineStateKey, "running"}), load.Running)
	add(kindOf(metrics.Load, attribute{metrics.EngineStateKey, "waiting"}), load.Waiting)
	add(kindOf(metrics.KVUtilization), load.KVUsage)
	for health := range tally.NumHealths {
		add(kindOf(metrics.Engines, attribute{metrics.EngineHealthKey, health.String()}), &load.Engines[health])
	}
}

// AddTroubles gives each engine that is in trouble a series. The others have none.
func (pts *Points) AddTroubles(troubles map[tally.EngineID]tally.Trouble) {
	for _, id := range slices.SortedFunc(maps.Keys(troubles), tally.EngineID.Compare) {
		k := kindOf(metrics.Trouble, attribute{metrics.EngineNameKey, id.Name}, attribute{metrics.TroubleKey, troubles[id].String()})
		pts.gauge(owner{group: id.Group}, k, 1)
	}
}
