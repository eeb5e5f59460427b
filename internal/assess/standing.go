package assess

import (
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Standing is an attainment beside its target.
type Standing struct {
	// Criterion is nil for the policy as a whole.
	Criterion *policy.Criterion
	Share     tally.Bounds
	Found     bool
	// Target is 0 for none.
	Target float64
}

// Gate goes by the bounds alone.
func (s Standing) Gate() Gate {
	if s.Target == 0 {
		return NoTarget
	}
	return gateOf(s.Share, s.Found, s.Target)
}

// Standing returns the attainment that does worst against its target: the policy's, unless a criterion's does worse.
func (e Evidence) Standing() Standing {
	p := e.policy()
	worst := Standing{Target: p.Target}
	worst.Share, worst.Found = e.Attainment()
	for i := range p.Criteria {
		single := Standing{Criterion: &p.Criteria[i], Target: p.Criteria[i].Target}
		single.Share, single.Found = e.CriterionAttainment(i)
		if single.Gate() > worst.Gate() {
			worst = single
		}
	}
	return worst
}

// Reaches reports whether a share passes a target.
func Reaches(share, target float64) bool { return share >= target-roundingError }
