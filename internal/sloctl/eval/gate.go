package eval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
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

// Gate compares the joint and marginal bounds with their targets. With scrapes, they are of all offered requests.
func (e *Evaluation) Gate() Gate {
	result := e.boundsGate(e.MaybeLost)
	if result != NoTarget && len(e.Obstacles()) > 0 {
		return max(result, Undecided)
	}
	return result
}

// FailsTogether tells that the policy's groups miss a target as a whole, so that one of them must, though nothing says which.
func (e *Evaluation) FailsTogether() bool { return e.Together != nil && e.Together.Gate() == Failed }

// WhyUndecided explains a gate that is undecided.
func (e *Evaluation) WhyUndecided() string {
	why := e.whyBoundsStraddle()
	switch {
	case e.boundsGate(0) == Passed:
		why = fmt.Sprintf("up to %.0f requests may have been lost", e.MaybeLost)
	case e.Population == EngineMetrics && e.Policy.Target != 0 && !gapsAllPass(*e.Engines):
		why = "server.itl: the histogram does not say how many requests its slow gaps were in"
	}
	unmeasurable := e.Unmeasurable()
	if e.Population == EngineMetrics && e.Policy.Target == 0 && e.Engines.OutageSeconds() > 0 {
		unmeasurable = "" // Targets for single criteria need no joint bounds.
	}
	reasons := e.Obstacles()
	if unmeasurable != "" {
		reasons = slices.Insert(reasons, 0, unmeasurable)
	}
	return cmp.Or(strings.Join(reasons, "; "), why)
}

func (e *Evaluation) whyBoundsStraddle() string {
	var reasons []string
	if seconds, _ := e.OutageSeconds(); seconds > 0 {
		reasons = append(reasons, fmt.Sprintf("nobody counted the requests that an outage of %.0f s turned away", seconds))
	}
	if e.Together != nil && e.lost() > 0 {
		reasons = append(reasons, fmt.Sprintf("the scrapes do not say which groups the %.0f requests with no span were of", e.lost()))
	}
	if stopped, _ := e.Stopped(); stopped > 0 {
		reasons = append(reasons, fmt.Sprintf("%.0f stop buttons are misses in the lower bound only", stopped))
	}
	return strings.Join(append([]string{"the bounds straddle the target"}, reasons...), "; ")
}

// boundsGate takes it that there were up to maybeLost more requests, which all missed.
func (e *Evaluation) boundsGate(maybeLost float64) Gate {
	switch {
	case !HasTarget(e.Policy):
		return NoTarget
	case e.Population == EngineMetrics && (e.Policy.Target == 0 || e.Unmeasurable() == ""):
		return enginesGate(*e.Engines, maybeLost)
	case e.Unmeasurable() != "":
		return Undecided
	}
	joint, _ := e.Attainment()
	marginal, total := e.CriterionAttainment, e.Requests.Total()
	if offered, found := e.OfferedAttainment(); found {
		joint, marginal, total = offered, e.OfferedCriterionAttainment, e.mostOffered()
	}
	return compareAll(e.Policy, widened(joint, total, maybeLost), func(i int) (tally.Bounds, bool) {
		share, found := marginal(i)
		return widened(share, total, maybeLost), found
	})
}

// enginesGate goes by the histograms alone.
func enginesGate(engines tally.Engines, maybeLost float64) Gate {
	p := engines.Columns.Policy
	joint, found := engines.Attainment()
	if !found {
		joint.Upper = 1
	}
	if !gapsAllPass(engines) {
		joint.Lower = 0
	}
	return compareAll(p, widened(joint, engines.Offered(), maybeLost), func(i int) (tally.Bounds, bool) {
		share, found := engines.OfferedCriterionAttainment(i)
		if p.Criteria[i].Key == policy.ServerITL { // Its target is a share of gaps, of which an outage shows none.
			share.Lower *= 1 - engines.OutageShare()
			return share, found
		}
		return widened(share, engines.Offered(), maybeLost), found
	})
}

// gapsAllPass tells that no request can have missed server.itl, which the joint bounds of histograms leave out.
func gapsAllPass(engines tally.Engines) bool {
	i := slices.IndexFunc(engines.Columns.Policy.Criteria, func(c policy.Criterion) bool { return c.Key == policy.ServerITL })
	if i < 0 {
		return true
	}
	share, _ := engines.CriterionAttainment(i)
	return share.Lower == 1
}

func widened(b tally.Bounds, total, maybeLost float64) tally.Bounds {
	if maybeLost > 0 {
		b.Lower *= total / (total + maybeLost)
	}
	return b
}

func compareAll(p *policy.Policy, joint tally.Bounds, marginal func(criterion int) (tally.Bounds, bool)) Gate {
	result := compare(joint, p.Target)
	for i, c := range p.Criteria {
		if share, found := marginal(i); found {
			result = max(result, compare(share, c.Target))
		} else if c.Target != 0 {
			result = max(result, Undecided)
		}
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
