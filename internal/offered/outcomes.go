package offered

import (
	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// ofSpans returns the outcomes of the requests that left a span. One that failed misses every criterion.
func ofSpans(r tally.Requests, criterion int) tally.Outcomes {
	switch {
	case criterion == tally.Joint:
		return tally.Outcomes{r.With(judge.Met), r.With(judge.Missed), r.With(judge.Unknown)}
	case isGaps(r.Columns.Policy, criterion):
		return tally.Outcomes{}
	}
	return tally.Outcomes{
		r.Criterion(criterion, judge.Pass) + r.Criterion(criterion, judge.NotApplicable),
		r.Criterion(criterion, judge.Fail) + r.Failed(),
		r.Criterion(criterion, judge.CriterionUnknown),
	}
}

func isGaps(p *policy.Policy, criterion int) bool {
	return criterion != tally.Joint && p.Criteria[criterion].Key == policy.ServerITL
}

// ofLosses returns the outcomes of the requests that left none. The target of server.itl is a share of
// gaps between tokens, which only a histogram has, so the finished requests are divided as their gaps are.
func ofLosses(e tally.Engines, turnedAway float64, criterion int) tally.Outcomes {
	if !isGaps(e.Columns.Policy, criterion) {
		lost := assess.LossesOf(e)
		return tally.Outcomes{0, lost.Certain, lost.Unexplained + turnedAway, lost.Stopped}
	}
	requests := e.With(tally.Finished)
	passed, observed := e.CriterionAttainment(criterion)
	if !observed {
		return tally.Outcomes{}
	}
	return tally.Outcomes{requests * passed.Lower, requests * (1 - passed.Upper), requests * (passed.Upper - passed.Lower)}
}

// latency is the observations of one criterion that did not pass, and whose requests have not been counted.
type latency struct{ failed, unknown float64 }

// histograms judges finished requests by the engine's histograms. A first token is observed
// before its request ends, so a late one is carried until there is a finished request to charge it to.
type histograms struct {
	carried []latency
	// observed tells which criteria have a histogram.
	observed []bool
}

// take returns the outcomes of the requests that ended, for Joint and then for each criterion. No more are carried than are running.
func (h *histograms) take(e tally.Engines, running float64) []tally.Outcomes {
	criteria := e.Columns.Policy.Criteria
	if h.carried == nil {
		h.carried, h.observed = make([]latency, len(criteria)), make([]bool, len(criteria))
	}
	finished, errors := e.With(tally.Finished), e.With(tally.EngineFailed)
	outcomes := make([]tally.Outcomes, 1+len(criteria))
	// Histograms do not say whether the same requests missed each: at worst none did, and at best all did.
	var fewestMissed, mostMissed float64
	for i, c := range criteria {
		h.observed[i] = h.observed[i] || e.Observed(i) > 0
		failed, unknown := h.charge(e, i, running)
		if c.Key == policy.ServerITL { // Nothing says how many requests the slow gaps were in.
			mostMissed += failed + unknown
			continue
		}
		outcomes[1+i] = tally.Outcomes{finished - failed - unknown, failed + errors, unknown}
		fewestMissed, mostMissed = max(fewestMissed, failed), mostMissed+failed+unknown
	}
	met := max(0, finished-mostMissed)
	outcomes[0] = tally.Outcomes{met, fewestMissed + errors, max(0, finished-met-fewestMissed)}
	return outcomes
}

// charge returns how many of the finished requests failed a criterion, and for how many more that is not known.
func (h *histograms) charge(e tally.Engines, criterion int, running float64) (failed, unknown float64) {
	finished := e.With(tally.Finished)
	if !h.observed[criterion] {
		return 0, finished
	}
	due := &h.carried[criterion]
	due.failed += e.Observations(criterion, judge.Fail)
	due.unknown += e.Observations(criterion, judge.CriterionUnknown)
	// Some of the misses may be those of requests that did not finish, which are counted already.
	if others := min(due.failed, max(0, e.Observed(criterion)-finished), e.With(tally.Abandoned)+e.With(tally.EngineFailed)); others > 0 {
		due.failed -= others
		due.unknown += others
	}
	failed = min(finished, due.failed)
	unknown = min(finished-failed, due.unknown)
	due.failed = min(running, due.failed-failed)
	due.unknown = min(running-due.failed, due.unknown-unknown)
	return failed, unknown
}
