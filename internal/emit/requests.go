package emit

import (
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// EngineFinished is the population of engines' spans and logs.
const EngineFinished = "engine_finished"

// Population names whose requests a policy counts.
func Population(p *policy.Policy) string {
	if p.CountsClients() {
		return "client"
	}
	return EngineFinished
}

// RequestLedger lists the counters of a policy's requests.
func RequestLedger(p *policy.Policy) *Ledger {
	l, columns := &Ledger{policy: p.Name}, tally.RequestColumns{Policy: p}
	for o := range judge.NumOutcomes {
		outcome := attribute{outcomeKey, o.String()}
		l.add(columns.Requests(o), requestsMetric.with(outcome, attribute{populationKey, Population(p)}))
		l.add(columns.InputTokens(o), tokensMetric.with(outcome, attribute{tokenTypeKey, "input"}))
		l.add(columns.OutputTokens(o), tokensMetric.with(outcome, attribute{tokenTypeKey, "output"}))
	}
	for cause := range judge.NumCauses {
		l.add(columns.Cause(cause), missesMetric.with(attribute{causeKey, cause.String()}))
	}
	for i, c := range p.Criteria {
		key := attribute{criterionKey, c.Key.String()}
		for o := range judge.NumCriterionOutcomes {
			l.add(columns.Criterion(i, o), criterionRequestsMetric.with(key, attribute{criterionOutcomeKey, o.String()}))
		}
		possible := judge.PossibleReasons(p, c.Key)
		for reason := range judge.NumReasons {
			unknown := counter{unknownsMetric.with(key, attribute{reasonKey, reason.String()}), columns.Unknown(i, reason), always}
			if !slices.Contains(possible, reason) {
				unknown.shownBy = unknown.column
			}
			l.counters = append(l.counters, unknown)
		}
	}
	return l
}

// AddPolicy adds a policy's targets and limits.
func (f *Frame) AddPolicy(p *policy.Policy) {
	o, digest := owner{policy: p.Name}, attribute{policyDigestKey, p.Digest()}
	if p.Target != 0 {
		f.gauge(o, targetMetric.with(digest), p.Target)
	}
	for _, c := range p.Criteria {
		key := attribute{criterionKey, c.Key.String()}
		f.gauge(o, criterionLimitMetric.with(digest, key), c.MaxMS/1000)
		if c.Target != 0 {
			f.gauge(o, criterionTargetMetric.with(digest, key), c.Target)
		}
	}
}

// AddRequests adds one group's counters, and its gauges for each window.
func (f *Frame) AddRequests(p *policy.Policy, ledger *Ledger, report *tally.Report) {
	f.groups = append(f.groups, groupCounts{ledger, report})
	o := owner{p.Name, report.Group}
	for _, w := range report.Windows {
		requests, window := tally.Requests{Columns: tally.RequestColumns{Policy: p}, Counts: w.Counts}, windowAttribute(w)
		f.addRatios(o, p, requests, window)
		if w.Seconds > 0 {
			f.bounds(o, goodputRequestsMetric, requests.Good().Over(w.Seconds), window)
			f.bounds(o, goodputTokensMetric, requests.GoodTokens().Over(w.Seconds), window)
			f.gauge(o, throughputMetric.with(window), requests.Total()/w.Seconds)
		}
	}
}

func (f *Frame) addRatios(o owner, p *policy.Policy, requests tally.Requests, window attribute) {
	attainment, found := requests.Attainment()
	if !found {
		return
	}
	f.bounds(o, attainmentMetric, attainment, window, attribute{populationKey, Population(p)})
	for i, c := range p.Criteria {
		share, _ := requests.CriterionAttainment(i)
		f.bounds(o, criterionAttainmentMetric, share, window, attribute{criterionKey, c.Key.String()})
	}
	if coverage, found := requests.EvidenceCoverage(); found {
		f.gauge(o, evidenceCoverageMetric.with(window), coverage)
	}
	if p.Target == 0 || p.Target == 1 {
		return
	}
	f.gauge(o, burnRateMetric.with(window, lowerBound), tally.BurnRate(attainment.Upper, p.Target))
	if !attainment.NoLower {
		f.gauge(o, burnRateMetric.with(window, upperBound), tally.BurnRate(attainment.Lower, p.Target))
	}
}
