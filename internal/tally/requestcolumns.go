package tally

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// RequestColumns says where each count of a policy's requests lies in a row.
// A criterion is given by its position in the policy.
type RequestColumns struct{ Policy *policy.Policy }

const (
	outputTokensAt = int(judge.NumOutcomes)
	// completeAt counts requests that did not fail and have no unknown criterion.
	completeAt = outputTokensAt + int(judge.NumOutcomes)
	criteriaAt = completeAt + 1
)

// Requests counts requests with the outcome.
func (RequestColumns) Requests(o judge.Outcome) int { return int(o) }

// OutputTokens counts the output of requests with the outcome.
func (RequestColumns) OutputTokens(o judge.Outcome) int { return outputTokensAt + int(o) }

// Criterion counts requests, not known to have failed, by a criterion's outcome.
func (RequestColumns) Criterion(criterion int, o judge.CriterionOutcome) int {
	return criteriaAt + criterion*int(judge.NumCriterionOutcomes) + int(o)
}

// Cause counts misses with the cause.
func (c RequestColumns) Cause(cause judge.Cause) int {
	return c.Criterion(len(c.Policy.Criteria), 0) + int(cause)
}

// windowed is the number of columns above, which are the ones that windows need.
func (c RequestColumns) windowed() int { return c.Cause(judge.NumCauses) }

// InputTokens counts the input of requests with the outcome.
func (c RequestColumns) InputTokens(o judge.Outcome) int { return c.windowed() + int(o) }

// Unknown counts requests for which a criterion is unknown for the reason.
func (c RequestColumns) Unknown(criterion int, reason judge.Reason) int {
	return c.InputTokens(judge.NumOutcomes) + criterion*int(judge.NumReasons) + int(reason)
}

func (c RequestColumns) width() int { return c.Unknown(len(c.Policy.Criteria), 0) }

func (c RequestColumns) names() []string {
	names := make([]string, c.width())
	names[completeAt] = "complete"
	for o := range judge.NumOutcomes {
		names[c.Requests(o)] = "requests " + o.String()
		names[c.OutputTokens(o)] = "output " + o.String()
		names[c.InputTokens(o)] = "input " + o.String()
	}
	for cause := range judge.NumCauses {
		names[c.Cause(cause)] = "cause " + cause.String()
	}
	for i, criterion := range c.Policy.Criteria {
		for o := range judge.NumCriterionOutcomes {
			names[c.Criterion(i, o)] = fmt.Sprintf("%s %s", criterion.Key, o)
		}
		for reason := range judge.NumReasons {
			names[c.Unknown(i, reason)] = fmt.Sprintf("%s because %s", criterion.Key, reason)
		}
	}
	return names
}

// add counts a request in a full row, and in a windowed one unless that is nil.
func (c RequestColumns) add(totals, windowed []float64, o *judge.Observation, j judge.Judgement, weight float64) {
	both := func(column int, amount float64) {
		totals[column] += amount
		if windowed != nil {
			windowed[column] += amount
		}
	}
	both(c.Requests(j.Outcome), weight)
	both(c.OutputTokens(j.Outcome), weight*o.OutputTokens)
	totals[c.InputTokens(j.Outcome)] += weight * o.InputTokens
	if j.Outcome == judge.Missed {
		both(c.Cause(j.Cause), weight)
	}
	if o.Success == judge.Failed {
		return
	}
	if j.Unknown == 0 {
		both(completeAt, weight)
	}
	for i := range c.Policy.Criteria {
		outcome, reason := judge.Criterion(&c.Policy.Criteria[i], o)
		both(c.Criterion(i, outcome), weight)
		if outcome == judge.CriterionUnknown {
			totals[c.Unknown(i, reason)] += weight
		}
	}
}
