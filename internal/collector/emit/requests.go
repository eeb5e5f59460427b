package emit

import (
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// EngineFinished is the population of engines' spans and logs.
const EngineFinished = "engine_finished"

// population names whose requests a policy counts.
func population(p *policy.Policy) string {
	if p.CountsClients() {
		return "client"
	}
	return EngineFinished
}

// RequestCounters lists the counters of a policy's requests.
func RequestCounters(p *policy.Policy) *CounterSchema {
	schema, columns := &CounterSchema{policy: p.Name}, tally.RequestColumns{Policy: p}
	for o := range judge.NumOutcomes {
		outcome := attribute{metrics.OutcomeKey, o.String()}
		schema.add(columns.Requests(o), kindOf(metrics.Requests, outcome, attribute{metrics.PopulationKey, population(p)}))
		schema.add(columns.InputTokens(o), kindOf(metrics.Tokens, outcome, attribute{metrics.TokenTypeKey, metrics.InputTokens}))
		schema.add(columns.OutputTokens(o), kindOf(metrics.Tokens, outcome, attribute{metrics.TokenTypeKey, metrics.OutputTokens}))
	}
	for cause := range judge.NumCauses {
		schema.add(columns.Cause(cause), kindOf(metrics.Misses, attribute{metrics.CauseKey, cause.String()}))
	}
	for i, c := range p.Criteria {
		key := attribute{metrics.CriterionKey, c.Key.String()}
		for o := range judge.NumCriterionOutcomes {
			schema.add(columns.Criterion(i, o), kindOf(metrics.CriterionRequests, key, attribute{metrics.CriterionOutcomeKey, o.String()}))
		}
		possible := judge.PossibleReasons(p, c.Key)
		for reason := range judge.NumReasons {
			column, shownBy := columns.Unknown(i, reason), always
			if !slices.Contains(possible, reason) {
				shownBy = column // An unexpected reason gets a series only once it occurs.
			}
			schema.addIf(shownBy, column, kindOf(metrics.Unknowns, key, attribute{metrics.ReasonKey, reason.String()}))
		}
	}
	return schema
}

// addPolicy adds a policy's targets and limits.
func (pts *Points) addPolicy(p *policy.Policy) {
	o, digest := owner{policy: p.Name}, attribute{metrics.PolicyDigestKey, p.Digest()}
	if p.Target != 0 {
		pts.gauge(o, kindOf(metrics.Target, digest), p.Target)
	}
	for _, c := range p.Criteria {
		key := attribute{metrics.CriterionKey, c.Key.String()}
		pts.gauge(o, kindOf(metrics.CriterionLimit, digest, key), c.MaxMS/1000)
		if c.Target != 0 {
			pts.gauge(o, kindOf(metrics.CriterionTarget, digest, key), c.Target)
		}
	}
}

// addRequests adds each group's counters, and its gauges for each window.
func (pts *Points) addRequests(p *tally.PolicySnapshot, schema *CounterSchema) {
	for i := range p.Requests {
		group := &p.Requests[i]
		pts.groups = append(pts.groups, groupCounts{schema, group})
		o := owner{p.Policy.Name, group.Group}
		for j, w := range group.Windows {
			figures, window := p.Figures(group, nil, j), windowAttribute(w)
			pts.addRatios(o, p.Policy, figures.Requests, window)
			if requests, tokens, found := figures.Goodput(); found {
				pts.bounds(o, metrics.GoodputRequests, requests, window)
				pts.bounds(o, metrics.GoodputTokens, tokens, window)
				pts.gauge(o, kindOf(metrics.Throughput, window), figures.Requests.Total()/w.Seconds)
			}
		}
	}
}

func (pts *Points) addRatios(o owner, p *policy.Policy, requests tally.Requests, window attribute) {
	attainment, found := requests.Attainment()
	if !found {
		return
	}
	pts.bounds(o, metrics.Attainment, attainment, window, attribute{metrics.PopulationKey, population(p)})
	for i, c := range p.Criteria {
		share, _ := requests.CriterionAttainment(i)
		pts.bounds(o, metrics.CriterionAttainment, share, window, attribute{metrics.CriterionKey, c.Key.String()})
	}
	if coverage, found := requests.EvidenceCoverage(); found {
		pts.gauge(o, kindOf(metrics.EvidenceCoverage, window), coverage)
	}
	if p.Target == 0 || p.Target == 1 {
		return
	}
	pts.gauge(o, kindOf(metrics.BurnRate, window, lowerBound), tally.BurnRate(attainment.Upper, p.Target))
	if !attainment.NoLower {
		pts.gauge(o, kindOf(metrics.BurnRate, window, upperBound), tally.BurnRate(attainment.Lower, p.Target))
	}
}
