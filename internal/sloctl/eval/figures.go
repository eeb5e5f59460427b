package eval

import (
	"cmp"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Attainment returns the bounds for the evaluation's population.
func (e *Evaluation) Attainment() (tally.Bounds, bool) {
	switch {
	case e.Unmeasurable() != "":
		return tally.Bounds{}, false
	case e.Counts != nil:
		return e.Evidence().Attainment()
	case e.Population == EngineMetrics:
		return e.Evidence().HistogramAttainment()
	default:
		return e.Requests.Attainment()
	}
}

// CriterionAttainment returns the bounds of one criterion alone.
func (e *Evaluation) CriterionAttainment(criterion int) (tally.Bounds, bool) {
	if e.Population == EngineMetrics {
		return e.Engines.CriterionAttainment(criterion)
	}
	if e.Counts != nil {
		return e.Evidence().CriterionAttainment(criterion)
	}
	share, found := e.Requests.CriterionAttainment(criterion)
	return share, found && !share.NoLower
}

// CriterionCount returns the requests, or else the observations, for which a criterion has the outcome.
func (e *Evaluation) CriterionCount(criterion int, o judge.CriterionOutcome) float64 {
	if e.Population == EngineMetrics {
		return e.Engines.Observations(criterion, o)
	}
	if e.Counts != nil {
		counts := e.Counts.Outcomes(criterion)
		return map[judge.CriterionOutcome]float64{
			judge.Pass: counts[tally.OfferedMet], judge.Fail: counts[tally.OfferedMissed], judge.CriterionUnknown: counts[tally.OfferedUnknown],
		}[o]
	}
	return e.Requests.Criterion(criterion, o)
}

// Goodput returns the rates of good requests and of their output tokens.
func (e *Evaluation) Goodput() (requests, tokens tally.Bounds, found bool) {
	requests, tokens, found = e.Figures.Goodput()
	return requests, tokens, found && e.Unmeasurable() == ""
}

// OfferedCriterionAttainment returns the share of offered requests that passed one criterion, where engine metrics tell.
func (e *Evaluation) OfferedCriterionAttainment(criterion int) (tally.Bounds, bool) {
	evidence := e.Evidence()
	share, found := evidence.CriterionAttainment(criterion)
	withheld := share.NoLower && len(evidence.Doubts()) == 0
	return share, found && !withheld && evidence.Basis() != assess.Spans
}

// OfferedAttainment returns the attainment with the requests that left no span counted in, where engine metrics tell.
func (e *Evaluation) OfferedAttainment() (tally.Bounds, bool) {
	evidence := e.Evidence()
	if evidence.Basis() == assess.Spans || e.Unmeasurable() != "" {
		return tally.Bounds{}, false
	}
	return evidence.Attainment()
}

// Reached returns a criterion's target share, and the least limit at which it alone would reach that.
// No limit lets a lost request pass. From histograms, the limit is a bucket boundary.
func (e *Evaluation) Reached(criterion int) (share, ms float64, found bool) {
	share = cmp.Or(e.Policy.Criteria[criterion].Target, e.Policy.Target, defaultShare)
	lost := e.LostShare()
	if lost == 1 || len(e.Evidence().Doubts()) > 0 {
		return share, 0, false
	}
	if e.Population == EngineMetrics {
		ms, found = e.StepForShare(e.Policy.Criteria[criterion].Key, share)
		return share, ms, found
	}
	ms, found = e.limitForShare(criterion, share/(1-lost))
	return share, ms, found
}

// limitForShare returns the least limit that a share of the requests with a span would pass.
func (e *Evaluation) limitForShare(criterion int, share float64) (ms float64, found bool) {
	return e.Latencies[criterion].limitFor(share*e.Requests.Total() - e.Requests.Criterion(criterion, judge.NotApplicable))
}

// CauseCount is the misses of one cause.
type CauseCount struct {
	Cause judge.Cause
	Count float64
}

// Causes returns the causes that occur, commonest first.
func (e *Evaluation) Causes() (causes []CauseCount) {
	for cause := range judge.NumCauses {
		if count := e.Requests.Misses(cause); count > 0 {
			causes = append(causes, CauseCount{cause, count})
		}
	}
	slices.SortStableFunc(causes, func(a, b CauseCount) int { return cmp.Compare(b.Count, a.Count) })
	return causes
}
