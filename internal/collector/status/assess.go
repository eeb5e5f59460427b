package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// mostAbandoned is the share of offered requests past which even stop buttons are a worry.
const mostAbandoned = 0.25

// finding is a clause of a reason, and the state that it calls for.
type finding struct {
	state  State
	clause string
}

// assess sets the state and the reason. merged tells that the figures are those of the overflow group.
func (s *Summary) assess(f tally.Figures, window time.Duration, merged bool) {
	name, recently := f.Requests.Columns.Policy.Name, "the last "+windowWords(window)
	findings := s.healthFindings(recently)
	if s.Attainment != nil {
		findings = append(findings, s.attainmentFindings(f, recently)...)
	}
	if e := f.Engines; e != nil && e.OutageSeconds() > 0 && e.Ended() == 0 && s.Requests.Met >= 1 {
		findings = append(findings, finding{OK, "yet spans show that " + counted(s.Requests.Met, "request", "requests") + " met it, so check whether only the scrape fails"})
	}
	findings = append(findings, lossFindings(f.Engines)...)
	if s.Attainment == nil && !slices.ContainsFunc(findings, func(found finding) bool { return found.state != OK }) {
		s.State, s.Reason = NoData, fmt.Sprintf("no request was judged by %s in %s", name, recently)
		return
	}
	if merged {
		findings = append(findings, finding{AtRisk, "groups past cardinality_limit are merged here, so a failing one may be hidden"})
	}
	s.State = OK
	var clauses []string
	for _, found := range findings {
		if found.state.severity() > s.State.severity() {
			s.State = found.state
		}
		clauses = append(clauses, found.clause)
	}
	if s.State != OK && len(clauses) == 1 && len(s.Causes) > 0 {
		clauses = append(clauses, "the commonest cause is "+s.Causes[0].Cause)
	}
	s.Reason = strings.Join(clauses, "; ")
}

func (s *Summary) healthFindings(recently string) (findings []finding) {
	e := s.Engines
	if e == nil {
		e = &Engines{}
	}
	if e.Stalled > 0 {
		findings = append(findings, finding{Failing, counted(e.Stalled, "engine is", "engines are") + " stalled"})
	}
	if s.OutageSeconds > 0 {
		findings = append(findings, finding{Failing, fmt.Sprintf("no engine served for %.0f s of %s", max(1, s.OutageSeconds), recently)})
	}
	if down := counted(e.Down, "engine is", "engines are") + " down"; e.Down > 0 && e.Serving == 0 {
		findings = append(findings, finding{Failing, down})
	} else if e.Down > 0 {
		findings = append(findings, finding{OK, down})
	}
	return findings
}

func (s *Summary) attainmentFindings(f tally.Figures, recently string) []finding {
	p := f.Requests.Columns.Policy
	// Stop buttons alone put no target at risk.
	if f.Engines != nil {
		f.Engines = new(f.Engines.WithoutStopButtons())
	}
	wanted, _ := s.Basis.attainment(f)
	joint := finding{
		stateAgainst(s.Attainment, wanted, p.Target),
		fmt.Sprintf("%s of the requests in %s met %s", s.Attainment.Percent(), recently, p.Name),
	}
	if p.Target > 0 {
		joint.clause += ", against a target of " + numbers.Percent(p.Target)
	}
	findings := []finding{joint}
	if s.Attainment.Lower == nil {
		findings = append(findings, finding{AtRisk, "a criterion cannot be measured"})
	}
	for i, c := range s.Criteria {
		if c.Target == 0 || c.Attainment == nil {
			continue
		}
		wanted, _ = s.Basis.criterionAttainment(f, i)
		if state := stateAgainst(c.Attainment, wanted, c.Target); state != OK {
			findings = append(findings, finding{state, fmt.Sprintf("%s passed %s, against %s", c.Attainment.Percent(), c.Key, numbers.Percent(c.Target))})
		}
	}
	return findings
}

// stateAgainst takes the bounds as they are, and as they would be without stop buttons.
func stateAgainst(all *Bounds, wanted tally.Bounds, target float64) State {
	const roundingError = 1e-12
	switch {
	case all.Upper < target-roundingError:
		return Failing
	case all.Lower == nil, wanted.Lower < target-roundingError:
		return AtRisk
	}
	return OK
}

func lossFindings(e *tally.Engines) (findings []finding) {
	if e == nil {
		return nil
	}
	if abandoned := e.With(tally.Abandoned); abandoned >= 1 {
		left := finding{OK, counted(abandoned, "client", "clients") + " left before the end"}
		if abandoned > mostAbandoned*e.Offered() {
			left.state = AtRisk
		}
		if drivenAway := e.Abandoned(tally.DrivenAway); drivenAway >= 1 {
			left.clause += fmt.Sprintf(", %.0f of them after waiting too long", drivenAway)
		}
		findings = append(findings, left)
	}
	if errors := e.With(tally.EngineFailed) + e.With(tally.Rejected); errors >= 1 {
		findings = append(findings, finding{OK, counted(errors, "request", "requests") + " got an error"})
	}
	return findings
}

// Percent writes bounds of a share.
func (b *Bounds) Percent() string { return b.write(numbers.Percent) }

// Rate writes bounds of a rate.
func (b *Bounds) Rate() string {
	return b.write(func(v float64) string { return numbers.Decimals(v, 2) })
}

func (b *Bounds) write(format func(float64) string) string {
	if b == nil {
		return "no data"
	}
	return numbers.Between(b.tally(), format)
}

func counted(count float64, one, many string) string {
	if written := numbers.Decimals(count, 0); written != "1" {
		return written + " " + many
	}
	return "1 " + one
}

// windowWords follows "the last".
func windowWords(length time.Duration) string {
	unit, name := time.Second, "second"
	if length%time.Hour == 0 {
		unit, name = time.Hour, "hour"
	} else if length%time.Minute == 0 {
		unit, name = time.Minute, "minute"
	}
	if length == unit {
		return name
	}
	return numbers.Decimals(float64(length)/float64(unit), 3) + " " + name + "s"
}
