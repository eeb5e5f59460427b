package assess

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// maxAbandonedShare is the share of offered requests past which even stop buttons are a worry.
	maxAbandonedShare = 0.25
	// idleOutagePatience lets the engines of an idle group restart without an alert.
	idleOutagePatience = 5 * time.Minute
	// maxSilence is how long after the last span or scrape the state becomes NoData.
	maxSilence = time.Minute
)

// State is how a group, a policy or all policies stand.
type State string

// The states.
const (
	Failing State = "failing"
	AtRisk  State = "at_risk"
	NoData  State = "no_data"
	OK      State = "ok"
)

// Severity rises from 0 for OK. NoData is above it, since silence is no success.
func (s State) Severity() int { return slices.Index([]State{OK, NoData, AtRisk, Failing}, s) }

// Words is the state at the start of a sentence.
func (s State) Words() string {
	if words, known := map[State]string{Failing: "Failing", AtRisk: "At risk", NoData: "No data", OK: "OK"}[s]; known {
		return words
	}
	return string(s)
}

// Live is the evidence of a window that ends now.
type Live struct {
	Evidence
	At     time.Time
	Window time.Duration
	// Health counts the engines of the group, whichever policies take them.
	Health [tally.NumHealths]float64
	// LastSpan and LastScrape are when each last came; zero if none has.
	LastSpan, LastScrape time.Time
	// Scraped is true if scrapes still show engines that are alive, so that a lack of spans is only a lack of requests.
	Scraped bool
}

// finding is a clause of a reason, and the state that it calls for.
type finding struct {
	state  State
	clause string
}

// State returns the state, and the reason for it.
func (l Live) State() (State, string) {
	recently := "the last " + windowWords(l.Window)
	findings := slices.Concat(l.conditionFindings(), l.healthFindings(), l.outageFindings(recently))
	_, judged := l.Attainment()
	if judged {
		findings = append(findings, l.attainmentFindings(recently)...)
	}
	findings = append(findings, l.lossFindings()...)
	if !judged && worstOf(findings) == OK {
		findings = []finding{{NoData, fmt.Sprintf("no request was judged by %s in %s", l.policy().Name, recently)}}
	} else {
		for _, why := range l.incompleteness() {
			findings = append(findings, finding{AtRisk, why})
		}
	}
	findings = append(l.silenceFindings(judged), findings...)
	var clauses []string
	for _, found := range findings {
		clauses = append(clauses, found.clause)
	}
	state := worstOf(findings)
	if cause, found := l.commonestCause(); found && state != OK && len(clauses) == 1 {
		clauses = append(clauses, "the commonest cause is "+cause.String())
	}
	return state, strings.Join(clauses, "; ")
}

func worstOf(findings []finding) State {
	worst := OK
	for _, found := range findings {
		if found.state.Severity() > worst.Severity() {
			worst = found.state
		}
	}
	return worst
}

func (e Evidence) commonestCause() (commonest judge.Cause, found bool) {
	for cause := range judge.NumCauses {
		if e.Requests.Misses(cause) > e.Requests.Misses(commonest) {
			commonest = cause
		}
	}
	return commonest, e.Requests.Misses(commonest) > 0
}

func (e Evidence) conditionFindings() (findings []finding) {
	add := func(state State, engines []string, one, many string) {
		if len(engines) > 0 {
			findings = append(findings, finding{state, Counted(float64(len(engines)), one, many) + " (" + Named(engines) + ")"})
		}
	}
	add(Failing, e.Now.Stalled, "engine is stalled", "engines are stalled")
	add(AtRisk, e.Now.MaybeStalled, "engine makes no tokens, and may be stalled", "engines make no tokens, and may be stalled")
	add(AtRisk, e.Now.Unscraped, "engine sends spans, but its scrape fails", "engines send spans, but their scrapes fail")
	return findings
}

func (l Live) healthFindings() (findings []finding) {
	// A client's policy takes no engines, and so has no names for them.
	if stalled := l.Health[tally.Stalled]; stalled > 0 && len(l.Now.Stalled) == 0 {
		findings = append(findings, finding{Failing, Counted(stalled, "engine is", "engines are") + " stalled"})
	}
	if down := l.Health[tally.Down]; down > 0 {
		findings = append(findings, finding{OK, Counted(down, "engine is", "engines are") + " down"})
	}
	return findings
}

func (l Live) outageFindings(recently string) (findings []finding) {
	if outage := l.Now.Outage; outage != nil {
		state := Failing
		if outage.Idle && outage.Until.Sub(outage.Start) < idleOutagePatience {
			state = AtRisk
		}
		findings = append(findings, finding{state, l.outageClause()})
	}
	if n := l.Engines; n != nil && n.OutageSeconds() > 0 {
		past := finding{OK, fmt.Sprintf("no engine served for %.0f s of %s", max(1, n.OutageSeconds()), recently)}
		if n.TurnedAway() > 0 {
			past = finding{Failing, past.clause + ", which turned away up to " + Counted(n.TurnedAway(), "request", "requests")}
		}
		findings = append(findings, past)
	}
	return findings
}

func (l Live) silenceFindings(judged bool) []finding {
	last := latest(l.LastSpan, l.LastScrape)
	spansCome := l.At.Sub(l.LastSpan) < maxSilence
	switch {
	case l.Now.Silent && spansCome && judged:
		return []finding{{AtRisk, l.silenceClause()}}
	case spansCome, l.Scraped && !l.Now.Silent, last.IsZero():
		return nil
	default:
		return []finding{{NoData, "the last data came at " + l.clockTime(last)}}
	}
}

// attainmentFindings agree with the gate, except that stop buttons alone put no target at risk.
func (l Live) attainmentFindings(recently string) []finding {
	states := [...]State{Passed: OK, Undecided: AtRisk, Failed: Failing}
	p, wanted := l.policy(), l.withoutStopButtons()
	share, _ := l.Attainment()
	joint := finding{states[wanted.jointGate()], fmt.Sprintf("%s of the requests in %s met %s", Beside(share, p.Target), recently, p.Name)}
	if p.Target > 0 {
		joint.clause += ", against a target of " + numbers.Target(p.Target)
	}
	findings := []finding{joint}
	if l.hasSlowGaps() {
		findings = append(findings, finding{OK, slowGapsClause})
	} else if share.NoLower && len(l.Doubts()) == 0 {
		findings = append(findings, finding{OK, "a criterion cannot be measured"})
	}
	for i, c := range p.Criteria {
		state := states[wanted.criterionGate(i)]
		if state == OK {
			continue
		}
		clause := c.Key.String() + " has a target, and was not measured"
		if passed, found := l.CriterionAttainment(i); found {
			clause = fmt.Sprintf("%s passed %s, against %s", Beside(passed, c.Target), c.Key, numbers.Target(c.Target))
		}
		findings = append(findings, finding{state, clause})
	}
	return findings
}

func (l Live) lossFindings() (findings []finding) {
	if l.Now.Overdue > 0 {
		overdue := finding{OK, Counted(l.Now.Overdue, "request is", "requests are") + " still held, and already past a limit"}
		if _, finished := l.ended(); finished == 0 {
			overdue.state = Failing
		}
		findings = append(findings, overdue)
	}
	if l.MaybeLost >= 1 {
		findings = append(findings, finding{OK, "up to " + Counted(l.MaybeLost, "request", "requests") + " may have been lost, since the policy's match or conditions select none of the scrapes"})
	}
	n := l.Engines
	if n == nil {
		return findings
	}
	if abandoned := n.With(tally.Abandoned); abandoned >= 1 {
		left := finding{OK, Counted(abandoned, "client", "clients") + " left before the end"}
		ignored := n.Abandoned(tally.Stopped) - l.stopped()
		if abandoned-ignored > maxAbandonedShare*(n.Offered()-ignored) {
			left.state = AtRisk
		}
		if drivenAway := n.Abandoned(tally.DrivenAway); drivenAway >= 1 {
			left.clause += fmt.Sprintf(", %.0f of them after waiting too long", drivenAway)
		}
		findings = append(findings, left)
	}
	if errors := n.With(tally.EngineFailed) + n.With(tally.Rejected); errors >= 1 {
		findings = append(findings, finding{OK, Counted(errors, "request", "requests") + " got an error"})
	}
	if killed := n.Killed(); killed >= 1 {
		findings = append(findings, finding{OK, "up to " + Counted(killed, "request", "requests") + " died with an engine"})
	}
	return findings
}
