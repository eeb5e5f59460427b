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
	case isITL(r.Columns.Policy, criterion):
		return tally.Outcomes{}
	}
	return tally.Outcomes{
		r.Criterion(criterion, judge.Pass) + r.Criterion(criterion, judge.NotApplicable),
		r.Criterion(criterion, judge.Fail) + r.Failed(),
		r.Criterion(criterion, judge.CriterionUnknown),
	}
}

// OutcomeOf returns the outcome of a request that left a span.
func OutcomeOf(o judge.Outcome) tally.OfferedOutcome {
	return [judge.NumOutcomes]tally.OfferedOutcome{judge.Met: tally.OfferedMet, judge.Missed: tally.OfferedMissed, judge.Unknown: tally.OfferedUnknown}[o]
}

func isITL(p *policy.Policy, criterion int) bool {
	return criterion != tally.Joint && p.Criteria[criterion].Key == policy.ServerITL
}

// OfLosses returns the outcomes of the requests that left no span. server.itl is an exception: its target is a share
// of the gaps between tokens, which only a histogram has, so it gets the finished requests, divided as their gaps are.
func OfLosses(e tally.Engines, turnedAway float64, criterion int) tally.Outcomes {
	if !isITL(e.Columns.Policy, criterion) {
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

// carry is one criterion's observations that wait for a finished request to be charged to.
type carry struct {
	// failed and unknown did not pass, and have not been charged to a request.
	failed, unknown float64
	// unfinished is the observations of requests that still run, and lost of those that will never finish.
	// Nothing says whether they passed.
	unfinished, lost float64
}

// Histograms judges finished requests by the engine's histograms. A first token is observed
// before its request ends, so a late one is carried until there is a finished request to charge it to.
type Histograms struct {
	carried []carry
	// observed is true for the criteria that have a histogram.
	observed []bool
	// missedEarly is the misses counted by a late first token, whose requests may yet miss another limit as they finish.
	missedEarly float64
	// uncharged is the late first tokens that found no request left to count against, as all had missed another limit.
	uncharged float64
}

// Take returns the outcomes of the requests that ended, for Joint and then for each criterion.
// held is the requests in the engines, which bounds what is carried to the next call.
func (h *Histograms) Take(e tally.Engines, held float64) []tally.Outcomes {
	criteria := e.Columns.Policy.Criteria
	if h.carried == nil {
		h.carried, h.observed = make([]carry, len(criteria)), make([]bool, len(criteria))
	}
	finished, errors := e.With(tally.Finished), e.With(tally.EngineFailed)
	outcomes := make([]tally.Outcomes, 1+len(criteria))
	// Histograms do not say whether the same requests missed each: at worst none did, and at best all did.
	var atStart, atEnd float64
	mostMissed := h.uncharged
	for i, c := range criteria {
		h.observed[i] = h.observed[i] || e.Observed(i) > 0
		failed, unknown := h.charge(e, i, held)
		mostMissed += failed + unknown
		if c.Key == policy.ServerITL { // Nothing says how many requests the slow gaps were in.
			continue
		}
		outcomes[1+i] = tally.Outcomes{finished - failed - unknown, failed + errors, unknown}
		if c.Key == policy.ServerTTFT || c.Key == policy.ClientTTFT {
			atStart = max(atStart, failed)
		} else {
			atEnd = max(atEnd, failed)
		}
	}
	fewestMissed := max(atStart, atEnd-h.missedEarly)
	h.missedEarly = min(held, max(0, h.missedEarly+atStart-atEnd))
	h.uncharged = min(held, h.uncharged+atStart, max(0, mostMissed-finished))
	met := max(0, finished-mostMissed)
	outcomes[0] = tally.Outcomes{met, fewestMissed + errors, max(0, finished-met-fewestMissed)}
	return outcomes
}

// charge returns how many of the finished requests failed a criterion, and for how many more that is not known.
func (h *Histograms) charge(e tally.Engines, criterion int, held float64) (failed, unknown float64) {
	finished := e.With(tally.Finished)
	if !h.observed[criterion] {
		return 0, finished
	}
	due := &h.carried[criterion]
	due.failed += e.Observations(criterion, judge.Fail)
	due.unknown += e.Observations(criterion, judge.CriterionUnknown)
	due.unfinished = max(0, due.unfinished+e.Observed(criterion)-finished)
	lost := min(due.unfinished, e.With(tally.Abandoned)+e.With(tally.EngineFailed))
	due.unfinished -= lost
	// A lost request is counted already, so a miss that may be its own proves nothing of another.
	explained := min(due.failed, due.lost+lost)
	due.failed -= explained
	due.unknown += explained
	due.lost = min(held, due.lost+lost-explained)
	failed = min(finished, due.failed)
	unknown = min(finished-failed, due.unknown)
	due.failed = min(held, due.failed-failed)
	due.unknown = min(held-due.failed, due.unknown-unknown)
	due.unfinished = min(held, due.unfinished)
	return failed, unknown
}
