package eval

import (
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Gate is how an evaluation stands to its targets. Of several, the greatest counts.
type Gate int

// The results of a gate.
const (
	NoTarget Gate = iota
	Passed
	Undecided
	Failed
)

func (g Gate) String() string { return [...]string{"no target", "passed", "undecided", "failed"}[g] }

// HasTarget tells whether a policy has anything to gate on.
func HasTarget(p *policy.Policy) bool {
	return p.Target != 0 || slices.ContainsFunc(p.Criteria, func(c policy.Criterion) bool { return c.Target != 0 })
}

// Gate compares the joint and marginal bounds with their targets. With scrapes beside spans, they are of all offered requests.
func (e *Evaluation) Gate() Gate {
	if !HasTarget(e.Policy) {
		return NoTarget
	}
	joint, measurable := e.Attainment()
	if !measurable {
		return Undecided
	}
	seen := 1.0
	if offered, found := e.OfferedAttainment(); found {
		joint, seen = offered, e.Engines.Ended()/e.Engines.Offered()
	}
	result := compare(joint, e.Policy.Target)
	for i, c := range e.Policy.Criteria {
		if share, found := e.CriterionAttainment(i); found {
			result = max(result, compare(share.Times(seen), c.Target))
		} else if c.Target != 0 {
			result = max(result, Undecided)
		}
	}
	if len(e.CohortIssues) > 0 || e.PartlyScraped {
		result = max(result, Undecided)
	}
	return result
}

func compare(b tally.Bounds, target float64) Gate {
	const rounding = 1e-12
	switch {
	case b.Upper < target-rounding:
		return Failed
	case b.Lower < target-rounding:
		return Undecided
	default:
		return Passed
	}
}
