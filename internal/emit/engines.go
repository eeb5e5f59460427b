package emit

import (
	"github.com/otelcol-slo/otelcol-slo/internal/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/label"
	"github.com/otelcol-slo/otelcol-slo/internal/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// EngineLedger lists the counters that engine metrics give a policy.
func EngineLedger(p *policy.Policy) *Ledger {
	l, columns := &Ledger{policy: p.Name}, tally.EngineColumns{Policy: p}
	for result := range tally.NumResults {
		c := counter{engineRequestsMetric.with(attribute{engineResultKey, result.String()}), columns.Result(result), always}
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
			l.add(columns.Observations(i, o), observationsMetric.with(attribute{criterionKey, c.Key.String()}, attribute{criterionOutcomeKey, o.String()}))
		}
	}
	return l
}

// AddEngines adds the counters of one group of engines, and its gauges for each window.
func (f *Frame) AddEngines(p *policy.Policy, ledger *Ledger, report *tally.Report) {
	f.groups = append(f.groups, groupCounts{ledger, report})
	o := owner{p.Name, report.Group}
	for _, w := range report.Windows {
		engines, window := tally.Engines{Columns: tally.EngineColumns{Policy: p}, Counts: w.Counts}, windowAttribute(w)
		for i, c := range p.Criteria {
			if share, found := engines.CriterionAttainment(i); found {
				f.bounds(o, aggregateCriterionMetric, share, window, attribute{criterionKey, c.Key.String()})
			}
		}
		if joint, found := engines.Attainment(); found {
			f.bounds(o, aggregateAttainmentMetric, joint, window)
		}
		if completion, found := engines.Completion(); found {
			f.gauge(o, completionMetric.with(window), completion)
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
			f.bounds(o, offeredMetric, offered, windowAttribute(w))
		}
		if coverage, found := all.SpanCoverage(spans); found {
			f.gauge(o, spanCoverageMetric.with(windowAttribute(w)), coverage)
		}
	}
}

// AddLoad adds how busy one group of engines is.
func (f *Frame) AddLoad(load scrape.Load) {
	add := func(k kind, value *float64) {
		if value != nil {
			f.gauge(owner{group: load.Group}, k, *value)
		}
	}
	add(loadMetric.with(attribute{engineStateKey, "running"}), load.Running)
	add(loadMetric.with(attribute{engineStateKey, "waiting"}), load.Waiting)
	add(kvMetric.with(), load.KVUsage)
}

// AddBreaches adds how many of a group's engines have a request that waits past the policy's limit.
func (f *Frame) AddBreaches(p *policy.Policy, group label.Group, engines float64) {
	f.gauge(owner{p.Name, group}, breachedMetric.with(), engines)
}
