// Package judge turns a policy and an observation into a judgement. It is
// pure: no clock, no telemetry types, no allocation.
package judge

import "github.com/otelcol-slo/otelcol-slo/internal/slo/policy"

// Judgement is what one policy makes of one request.
type Judgement struct {
	Verdict Verdict
	Outcome Outcome
	// Cause is meaningful when Outcome is Missed.
	Cause           Cause
	Failed, Unknown policy.KeySet
}

// Criterion judges one value against one limit.
func Criterion(c *policy.Criterion, v Value) CriterionOutcome {
	switch {
	case v.Known() && v.MS <= c.MaxMS:
		return Pass
	case v.Known(), v.Reason == NoCompletion && v.MS > c.MaxMS:
		return Fail
	case v.Reason == AtMostOneOutputToken:
		return NotApplicable
	default:
		return CriterionUnknown
	}
}

// Request judges an observation by every criterion of p.
func Request(p *policy.Policy, o *Observation) Judgement {
	var j Judgement
	for i := range p.Criteria {
		c := &p.Criteria[i]
		switch Criterion(c, o.Values[c.Key]) {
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
