package status

import (
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// headline is the report's answer in one sentence: which model stands how, on which replica, and why.
func headline(r *Report) string {
	p := &r.Policies[0]
	if r.State != p.State || p.State == NoData {
		return r.State.Words() + ": " + r.Reason + "."
	}
	var subject []string
	var replicas []tally.Replica
	assessed := &p.assessed.Assessment
	if g := p.decidingGroup(); g != nil {
		subject, replicas, assessed = []string{"for " + g.Name}, p.replicas(g), &g.Assessment
	}
	if len(r.Policies) > 1 {
		subject = append(subject, "under the policy "+p.Name)
	}
	sentence := finding(assessed)
	if len(subject) > 0 {
		sentence = strings.Join(subject, " ") + ", " + sentence
	}
	if blame := blame(assessed, replicas); len(blame) > 0 {
		sentence += "; " + strings.Join(blame, ", and ")
	}
	return r.State.Words() + ": " + sentence + "."
}

// decidingGroup is the only group, or the worst if that keeps its policy from OK. It is nil where the sum speaks for all.
func (p *Policy) decidingGroup() *assess.Group {
	groups := p.assessed.Groups
	if len(groups) == 1 || (len(groups) > 1 && p.State != OK && groups[0].State == p.State) {
		return &groups[0]
	}
	return nil
}

// finding is the one fact that explains a state best.
func finding(a *assess.Assessment) string {
	standing, troubles, obstacles := a.Evidence.Standing(), a.Evidence.Troubles(), a.Evidence.Obstacles()
	engines := a.Evidence.Engines
	switch {
	case a.State == OK, standing.Gate() == assess.Failed && len(troubles) == 0:
		return view.OutcomeOf("", a.Evidence).Clause()
	case len(troubles) > 0:
		return troubles[0]
	case a.State == AtRisk && len(obstacles) > 0:
		return obstacles[0]
	case a.State == AtRisk && standing.Gate() == assess.Undecided && standing.Found:
		return view.OutcomeOf("", a.Evidence).Clause()
	case a.State == Failing && engines != nil && engines.OutageSeconds() > 0 && engines.TurnedAway() > 0:
		return "an outage turned away up to " + assess.Counted(engines.TurnedAway(), "request", "requests")
	default:
		return a.Reason
	}
}

var troubleWords = map[tally.Trouble]string{
	tally.Slow: "is slower than its peers", tally.Starved: "holds requests that are past a limit", tally.IsDown: "is down",
}

// blame names the worst replica and the main cause, where there is one. A finding has named a stalled replica already.
func blame(a *assess.Assessment, worstFirst []tally.Replica) (clauses []string) {
	if len(worstFirst) > 0 && troubleWords[worstFirst[0].Trouble] != "" {
		clauses = append(clauses, "replica "+worstFirst[0].Name+" "+troubleWords[worstFirst[0].Trouble])
	}
	if causes := view.Causes(a.Evidence); len(causes) > 0 && a.State != OK {
		subject := "the main cause"
		if len(a.Evidence.Troubles()) > 0 { // The finding is then the trouble, which this did not cause.
			subject += " of misses"
		}
		clauses = append(clauses, subject+" is "+causes[0].Words)
	}
	return clauses
}
