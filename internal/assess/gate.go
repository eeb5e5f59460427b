package assess

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Gate is the verdict on a policy's targets. Of several, the greatest counts.
type Gate int

// The results of a gate.
const (
	NoTarget Gate = iota
	Passed
	Undecided
	Failed
)

func (g Gate) String() string { return [...]string{"no target", "passed", "undecided", "failed"}[g] }

// HasTarget reports whether a policy has anything to gate on.
func HasTarget(p *policy.Policy) bool {
	return p.Target != 0 || slices.ContainsFunc(p.Criteria, func(c policy.Criterion) bool { return c.Target != 0 })
}

// Gate fails on what is certain, and passes only if nothing that is possible stands in the way.
func (e Evidence) Gate() Gate {
	switch {
	case !HasTarget(e.policy()):
		return NoTarget
	case len(e.Obstacles()) > 0:
		return max(e.boundsGate(), Undecided)
	default:
		return e.boundsGate()
	}
}

func (e Evidence) boundsGate() Gate {
	result := e.jointGate()
	for i := range e.policy().Criteria {
		result = max(result, e.criterionGate(i))
	}
	return result
}

func (e Evidence) jointGate() Gate {
	// Histograms and counts can prove the targets of single criteria with no joint bounds.
	if p := e.policy(); p.Target == 0 && HasTarget(p) && (e.Basis() == Histograms || e.Basis() == Collected) {
		return Passed
	}
	share, found := e.Attainment()
	return gateOf(share, found, e.policy().Target)
}

// ReachesTarget reports whether the lower bound of one criterion is at its own target, whatever else stands in a gate's way.
func (e Evidence) ReachesTarget(criterion int) bool { return e.criterionGate(criterion) == Passed }

func (e Evidence) criterionGate(criterion int) Gate {
	target := e.policy().Criteria[criterion].Target
	if target == 0 {
		return Passed
	}
	share, found := e.CriterionAttainment(criterion)
	return gateOf(share, found, target)
}

// roundingError lets a share that is exactly at its target pass.
const roundingError = 1e-12

func gateOf(share tally.Bounds, found bool, target float64) Gate {
	switch {
	case !found:
		return Undecided
	case !Reaches(share.Upper, target):
		return Failed
	case share.NoLower, !Reaches(share.Lower, target):
		return Undecided
	default:
		return Passed
	}
}

// Obstacles are the reasons, other than the bounds, why the evidence cannot pass a gate.
func (e Evidence) Obstacles() []string {
	return distinct(e.Troubles(), e.incompleteness())
}

// Troubles says what is wrong with the engines at the end, if that may hide misses.
func (e Evidence) Troubles() (reasons []string) {
	for _, found := range e.conditionFindings() {
		reasons = append(reasons, found.clause)
	}
	if outage := e.Now.Outage; outage != nil && !outage.Idle {
		reasons = append(reasons, e.outageClause())
	}
	if e.Now.Silent {
		reasons = append(reasons, e.silenceClause())
	}
	return reasons
}

// incompleteness lists the ways in which the counts may leave out misses.
func (e Evidence) incompleteness() []string {
	var reasons []string
	if why := e.SpanShortfall(); why != "" {
		reasons = append(reasons, why)
	}
	if e.SplitLegs {
		reasons = append(reasons, "prefill and decode run on separate engines, so each request counts twice: set prefill (--prefill) to select the prefill engines")
	}
	if ended, _ := e.ended(); ended == 0 && e.hasLosses() {
		reasons = append(reasons, "no request finished")
	}
	if len(e.Mixtures) > 0 && !e.allCertainlyMet() {
		reasons = append(reasons, e.Mixtures...)
	}
	return distinct(reasons, e.Doubts(), e.Omissions)
}

// SpanShortfall says why the spans are no fair sample of the requests that the engines count, or "".
func (e Evidence) SpanShortfall() string {
	if _, known := e.SpanCoverage(); !known || e.SharedEngines || e.Requests.Total() == 0 {
		return ""
	}
	missing := e.Engines.With(tally.Finished) - e.Requests.Total() - e.SpansOutside
	if missing > CoverageSlack*e.Engines.Ended() {
		return "the spans miss much of the run"
	}
	e.Requests = tally.NewRequests(e.policy())
	if missing > 0 && e.boundsGate() == Failed {
		return "some spans are missing, and the histograms are under the target"
	}
	return ""
}

// allCertainlyMet reports whether every request certainly met the policy, so that no grouping or weighting of them can miss a target.
func (e Evidence) allCertainlyMet() bool {
	share, found := e.Attainment()
	return found && !share.NoLower && share.Lower == 1
}

// WhyUndecided explains a gate that is undecided.
func (e Evidence) WhyUndecided() string {
	if reasons := e.Obstacles(); len(reasons) > 0 {
		return strings.Join(reasons, "; ")
	}
	if e.policy().Target != 0 && e.hasSlowGaps() {
		return slowGapsClause
	}
	reasons := []string{"the attainment may be above or below the target"}
	add := func(count float64, format string) {
		if count > 0 {
			reasons = append(reasons, fmt.Sprintf(format, count))
		}
	}
	if e.Counts != nil {
		add(e.Counts.Outcomes(tally.Joint)[tally.OfferedUnknown], "the Collectors could not judge %.0f requests")
		add(math.Round(e.Uncounted()), "about %.0f requests are not in the Collectors' counts")
	}
	add(e.MaybeLost, "up to %.0f requests may have been lost")
	if n := e.Engines; n != nil {
		add(n.TurnedAway(), "an outage of "+numbers.Decimals(n.OutageSeconds(), 0)+" s turned away up to %.0f requests, which nobody counted")
		add(n.Killed(), "up to %.0f requests were held by an engine when it died")
		add(n.Abandoned(tally.Unexplained), "%.0f clients left, and the scrapes do not say why")
		if e.SharedEngines {
			add(n.Offered()-n.Ended()+e.Now.Overdue, "the scrapes do not say which groups the %.0f requests with no span were of")
		}
		add(e.stopped(), "%.0f stop buttons are misses in the lower bound only")
	}
	if e.stopped() > 0 && e.withoutStopButtons().Gate() == Passed {
		reasons = append(reasons, "it passes without them, so set ignore_stopped (--ignore-stopped) if they are no fault of the service")
	}
	return strings.Join(reasons, "; ")
}

const slowGapsClause = "server.itl: the histogram does not say how many requests its slow gaps were in"

func (e Evidence) hasSlowGaps() bool {
	i := slices.IndexFunc(e.policy().Criteria, func(c policy.Criterion) bool { return c.Key == policy.ServerITL })
	return i >= 0 && e.Engines != nil && e.Engines.Observed(i) > e.Engines.Observations(i, judge.Pass)
}
