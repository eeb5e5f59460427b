package emit

import (
	"github.com/otelcol-slo/otelcol-slo/internal/enginemetrics"
	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// EngineCounterSchema lists the counters that engine metrics give a policy.
func EngineCounterSchema(p *policy.Policy) *CounterSchema {
	l, columns := &CounterSchema{policy: p.Name}, tally.EngineColumns{Policy: p}
	for result := range tally.NumResults {
		c := counter{kindOf(metrics.EngineRequests, attribute{metrics.EngineResultKey, result.String()}), columns.Result(result), always}
		if result == tally.Abandoned {
			c.shownBy = columns.Watched() // Elsewhere, a zero would claim what is not known.
		}
		l.counters = append(l.counters, c)
	}
	for i, c := range p.Criteria {
		if c.Key.IsClient() {
			continue
		}
		for _, o := range []judge.CriterionOutcome{judge.Pass, judge.Fail, judge.CriterionUnknown} {
			l.add(columns.Observations(i, o), kindOf(metrics.Observations, attribute{metrics.CriterionKey, c.Key.String()}, attribute{metrics.CriterionOutcomeKey, o.String()}))
		}
	}
	return l
}

// AddEngines adds the counters of one group of engines, and its gauges for each window.
func (f *Frame) AddEngines(p *policy.Policy, schema *CounterSchema, report *tally.Report) {
	f.groups = append(f.groups, groupCounts{schema, report})
	o := owner{p.Name, report.Group}
	for _, w := range report.Windows {
		engines, window := tally.Engines{Columns: tally.EngineColumns{Policy: p}, Counts: w.Counts}, windowAttribute(w)
		for i, c := range p.Criteria {
			if share, found := engines.CriterionAttainment(i); found {
				f.bounds(o, metrics.AggregateCriterionAttainment, share, window, attribute{metrics.CriterionKey, c.Key.String()})
			}
		}
		if joint, found := engines.Attainment(); found {
			f.bounds(o, metrics.AggregateAttainment, joint, window)
		}
		if completion, found := engines.Completion(); found {
			f.gauge(o, kindOf(metrics.Completion, window), completion)
		}
	}
}

// AddOffered adds the figures that need both a server policy's requests and its
// engines. Their dimensions need not agree, so each side is summed over its groups.
func (f *Frame) AddOffered(p *policy.Policy, requests, engines []*tally.Report) {
	if p.CountsClients() || len(engines) == 0 {
		return
	}
	o := owner{policy: p.Name}
	for i, w := range engines[0].Windows {
		spans, all := tally.NewRequests(p), tally.NewEngines(p)
		for _, report := range requests {
			spans.Merge(report.Windows[i].Counts)
		}
		for _, report := range engines {
			all.Merge(report.Windows[i].Counts)
		}
		if offered, found := all.OfferedAttainment(spans); found {
			f.bounds(o, metrics.OfferedAttainment, offered, windowAttribute(w))
		}
		if coverage, found := all.SpanCoverage(spans); found {
			f.gauge(o, kindOf(metrics.SpanCoverage, windowAttribute(w)), coverage)
		}
	}
}

// AddLoad adds how busy one group of engines is.
func (f *Frame) AddLoad(load enginemetrics.Load) {
	add := func(k kind, value *float64) {
		if value != nil {
			f.gauge(owner{group: load.Group}, k, *value)
		}
	}
	add(kindOf(metrics.Load, attribute{metrics.EngineStateKey, "running"}), load.Running)
	add(kindOf(metrics.Load, attribute{metrics.EngineStateKey, "waiting"}), load.Waiting)
	add(kindOf(metrics.KVUtilization), load.KVUsage)
}

// AddBreaches adds how many of a group's engines have a request that waits past the policy's limit.
func (f *Frame) AddBreaches(p *policy.Policy, group selector.Group, engines float64) {
	f.gauge(owner{p.Name, group}, kindOf(metrics.QueueBreached), engines)
}
