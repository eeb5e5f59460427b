package tally

import (
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// Requests is a row of request counts, and the figures that follow from it.
type Requests struct {
	Columns RequestColumns
	Counts  []float64
}

// NewRequests returns a row of zeros that has every column.
func NewRequests(p *policy.Policy) Requests {
	columns := RequestColumns{p}
	return Requests{columns, make([]float64, columns.width())}
}

// Add counts a request in a row that has every column.
func (r Requests) Add(j *Judged) {
	r.Columns.add(r.Counts, nil, &j.Request.Observation, j.Judgement, j.Request.Weight)
}

// Merge adds the counts of another row of the same policy.
func (r Requests) Merge(counts []float64) { addTo(r.Counts, counts) }

// With returns the requests that have the outcome.
func (r Requests) With(o judge.Outcome) float64 { return r.Counts[r.Columns.Requests(o)] }

// Total returns the requests of every outcome.
func (r Requests) Total() float64 {
	return r.With(judge.Met) + r.With(judge.Unknown) + r.With(judge.Missed)
}

// Failed returns the requests that are known to have failed, and so are in no criterion's counts.
func (r Requests) Failed() float64 { return max(0, r.Total()-r.notFailed()) }

// notFailed goes by the first criterion, since each counts all those requests.
func (r Requests) notFailed() float64 { return r.judged(0) + r.Criterion(0, judge.CriterionUnknown) }

// Criterion returns the requests for which a criterion has the outcome.
func (r Requests) Criterion(criterion int, o judge.CriterionOutcome) float64 {
	return r.Counts[r.Columns.Criterion(criterion, o)]
}

// Misses returns the requests that missed for the cause.
func (r Requests) Misses(cause judge.Cause) float64 { return r.Counts[r.Columns.Cause(cause)] }

// Good returns the requests that met the policy, without and with the unknown ones.
func (r Requests) Good() Bounds { return r.bounds(r.Columns.Requests) }

// GoodTokens returns the output tokens of the requests that met the policy, without and with the unknown ones.
func (r Requests) GoodTokens() Bounds { return r.bounds(r.Columns.OutputTokens) }

func (r Requests) bounds(column func(judge.Outcome) int) Bounds {
	met := r.Counts[column(judge.Met)]
	_, unmeasurable := r.Unmeasurable()
	return Bounds{met, met + r.Counts[column(judge.Unknown)], unmeasurable}
}

// Attainment returns the share of requests that met the policy, if there were any requests.
func (r Requests) Attainment() (Bounds, bool) { return r.Good().shareOf(r.Total()) }

// CriterionAttainment returns the share of all requests that passed one criterion.
func (r Requests) CriterionAttainment(criterion int) (Bounds, bool) {
	passed := r.Criterion(criterion, judge.Pass) + r.Criterion(criterion, judge.NotApplicable)
	return Bounds{passed, passed + r.Criterion(criterion, judge.CriterionUnknown), r.alwaysUnknown(criterion)}.shareOf(r.Total())
}

// EvidenceCoverage returns the share of requests, of those that did not fail, with no unknown criterion.
func (r Requests) EvidenceCoverage() (float64, bool) {
	return share(r.Counts[completeAt], r.notFailed())
}

// Unmeasurable returns the first criterion that is unknown for every request that did not fail.
func (r Requests) Unmeasurable() (criterion int, found bool) {
	for i := range r.Columns.Policy.Criteria {
		if r.alwaysUnknown(i) {
			return i, true
		}
	}
	return 0, false
}

// CommonestReason returns why a criterion was most often unknown. The row must have every column.
func (r Requests) CommonestReason(criterion int) judge.Reason {
	commonest := judge.Measured
	for reason := range judge.NumReasons {
		if r.Counts[r.Columns.Unknown(criterion, reason)] > r.Counts[r.Columns.Unknown(criterion, commonest)] {
			commonest = reason
		}
	}
	return commonest
}

func (r Requests) judged(criterion int) float64 {
	return r.Criterion(criterion, judge.Pass) + r.Criterion(criterion, judge.Fail) + r.Criterion(criterion, judge.NotApplicable)
}

func (r Requests) alwaysUnknown(criterion int) bool {
	return r.Criterion(criterion, judge.CriterionUnknown) > 0 && r.judged(criterion) == 0
}
