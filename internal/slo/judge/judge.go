// Package judge turns a policy and an observation into a judgement. It is
// pure: no clock, no telemetry types, no allocation.
package judge

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// Judgement is what one policy makes of one request.
type Judgement struct {
	Verdict Verdict
	Outcome Outcome
	// Cause is meaningful when Outcome is Missed.
	Cause           Cause
	Failed, Unknown policy.KeySet
}

// Limit returns a request's own limit. If that needs a token count which is missing, it is only the least that the limit can be.
func Limit(c *policy.Criterion, o *Observation) (ms float64, certain bool) {
	// The conversions keep the sum from being fused, so that the limit is the same on every processor.
	ms = c.MaxMS + float64(c.PerInputTokenMS*o.InputTokens) + float64(c.PerOutputTokenMS*o.OutputTokens)
	return min(ms, math.MaxFloat64), (c.PerInputTokenMS == 0 || o.InputTokens > 0) && (c.PerOutputTokenMS == 0 || o.HasOutputTokens)
}

// Criterion judges a request by one criterion. The reason says why, if the outcome is neither a pass nor a fail.
func Criterion(c *policy.Criterion, o *Observation) (CriterionOutcome, Reason) {
	v, limit, certain := o.Values[c.Key], c.MaxMS, true
	if c.Scales() {
		limit, certain = Limit(c, o)
	}
	switch {
	case v.Known() && v.MS <= limit:
		return Pass, Measured
	case v.Known() && !certain:
		return CriterionUnknown, NoTokenCount
	case v.Known(), v.Reason.isAtLeast() && v.MS > limit && certain:
		return Fail, Measured
	case v.Reason == AtMostOneOutputToken:
		return NotApplicable, v.Reason
	default:
		return CriterionUnknown, v.Reason
	}
}

// Request judges an observation by every criterion of p.
func Request(p *policy.Policy, o *Observation) Judgement {
	var j Judgement
	for i := range p.Criteria {
		c := &p.Criteria[i]
		switch outcome, _ := Criterion(c, o); outcome {
		case Fail:
			j.Failed = j.Failed.With(c.Key)
		case CriterionUnknown:
			j.Unknown = j.Unknown.With(c.Key)
		}
	}
	switch {
	case j.Failed != 0:
		j.Verdict, j.Outcome, j.Cause = CriteriaMissed, Missed, causeOfMiss(j.Failed, o)
	case j.Unknown != 0:
		j.Verdict, j.Outcome = VerdictUnknown, Unknown
	}
	if o.Success == Failed {
		j.Outcome, j.Cause = Missed, CauseFailed
	}
	return j
}
