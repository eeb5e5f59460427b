package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/charts"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// maxFollowed is how many groups have a burn-down and a column of days, so that a manager's part stays a few pages long.
const maxFollowed = 12

// overview is the part of the page that a manager reads.
type overview struct {
	Answer, Gate, Period string
	Limits               []string
	// Group is the word for what a row is of.
	Group     string
	Rows      []standingRow
	BurnDowns []*charts.Chart
	Days      []dayTable
	Incidents []incidentCard
	// LeftOut says what the page does not show, and why.
	LeftOut []string
}

type standingRow struct{ Name, Gate, Verdict, Attainment, Target, Budget, Requests, Why string }

// subject is an evaluation, with its name and how it did.
type subject struct {
	*eval.Evaluation
	outcome view.Outcome
}

// worstFirst names the evaluations by what tells them apart, and orders them by verdict and then by how far they are from their targets.
func worstFirst(evaluations []*eval.Evaluation) []subject {
	subjects, several := make([]subject, len(evaluations)), hasSeveralPolicies(evaluations)
	for i, e := range evaluations {
		name := Scope(e)
		if isModel(e) {
			name = e.Group[0][1]
		}
		if several {
			name = strings.TrimSuffix(e.Policy.Name+": "+name, ": ")
		}
		subjects[i] = subject{e, outcomeOf(e, cmp.Or(terminal.Text(name), "all requests"))}
		if name == "" && len(evaluations) > 1 {
			subjects[i].outcome.Name = "other requests"
		}
	}
	slices.SortStableFunc(subjects, func(a, b subject) int {
		x, y := a.outcome.Standing, b.outcome.Standing
		return cmp.Or(
			cmp.Compare(b.outcome.Gate, a.outcome.Gate),
			cmp.Compare(x.Share.Upper-x.Target, y.Share.Upper-y.Target),
			cmp.Compare(x.Share.Lower-x.Target, y.Share.Lower-y.Target),
		)
	})
	return subjects
}

func outcomeOf(e *eval.Evaluation, name string) view.Outcome {
	outcome := view.Outcome{Name: name, Gate: e.Gate(), Standing: e.Evidence().Standing(), MayHideMisses: len(e.Obstacles()) > 0}
	// Bounds that are wide for lack of a measurement are withheld, unless they decide a target.
	if decides := outcome.Gate == assess.Failed || outcome.Gate == assess.Passed; e.Unmeasurable() != "" && !decides {
		outcome.Standing = assess.Standing{Target: e.Policy.Target}
	}
	return outcome
}

func hasSeveralPolicies(evaluations []*eval.Evaluation) bool {
	return slices.ContainsFunc(evaluations, func(e *eval.Evaluation) bool { return e.Policy != evaluations[0].Policy })
}

func isModel(e *eval.Evaluation) bool {
	return len(e.Group) == 1 && e.Group[0][0] == selector.Model && e.Component+e.Run+e.Case == ""
}

func periodOf(evaluations []*eval.Evaluation) (whole eval.Period) {
	for _, e := range evaluations {
		whole = whole.Join(e.Period)
	}
	return whole
}

func periodText(p eval.Period) string {
	if p.End == 0 {
		return ""
	}
	return view.Period(time.Unix(0, p.Start), time.Unix(0, p.End))
}

func newOverview(evaluations []*eval.Evaluation, subjects []subject) overview {
	period, several := periodOf(evaluations), hasSeveralPolicies(evaluations)
	o := overview{Period: periodText(period), Group: "model"}
	for i, e := range evaluations {
		if several || !isModel(e) {
			o.Group = "group"
		}
		if i > 0 && e.Policy == evaluations[i-1].Policy {
			continue
		}
		label := "Limits"
		if several {
			label += " of " + e.Policy.Name
		}
		o.Limits = append(o.Limits, label+": "+view.Limits(e.Policy)+".")
	}
	var outcomes []view.Outcome
	for _, s := range subjects {
		outcomes, o.Rows = append(outcomes, s.outcome), append(o.Rows, newStandingRow(s))
	}
	// Groups can miss a target as a whole, though nothing says which of them did.
	if i := slices.IndexFunc(evaluations, (*eval.Evaluation).FailsTogether); i >= 0 && outcomes[0].Gate != assess.Failed {
		outcomes = []view.Outcome{outcomeOf(evaluations[i].Together, "")}
	}
	o.Answer, o.Gate = view.Answer(outcomes, o.Group+"s"), outcomes[0].Gate.String()

	followed := subjects[:min(len(subjects), maxFollowed)]
	for _, s := range followed {
		if c := burnDownChart(s); c != nil {
			o.BurnDowns = append(o.BurnDowns, c)
		}
	}
	if period.End != 0 && period.Dates() > eval.MaxDays {
		o.LeftOut = append(o.LeftOut, fmt.Sprintf("A period of more than %d days is not told day by day.", eval.MaxDays))
	} else if period.End != 0 && period.Dates() > 1 {
		o.Days = dayTables(followed, period)
	}
	if len(subjects) > maxFollowed && len(o.BurnDowns)+len(o.Days) > 0 {
		o.LeftOut = append(o.LeftOut, fmt.Sprintf("Only the worst %d of the %d %ss are followed over time.", maxFollowed, len(subjects), o.Group))
	}
	var more int
	if o.Incidents, more = incidentCards(subjects); more > 0 {
		o.LeftOut = append(o.LeftOut, moreIncidents(more))
	} else if len(o.Incidents) == 0 && period.End != 0 && outcomes[0].Standing.Found {
		o.LeftOut = append(o.LeftOut, "No incident was found.")
	}
	if hidden := hiddenIncidents(evaluations...); hidden != "" {
		o.LeftOut = append(o.LeftOut, hidden)
	}
	if i := slices.IndexFunc(subjects, func(s subject) bool { return s.Counts != nil }); i >= 0 {
		o.LeftOut = append(o.LeftOut, sourcesOf(subjects[i].Evaluation, slices.ContainsFunc(subjects, func(s subject) bool { return s.Counts == nil }))...)
	}
	return o
}

func requestsText(e assess.Evidence) string {
	return numbers.Between(e.RequestsOn(e.Basis()), numbers.Count)
}

func newStandingRow(s subject) standingRow {
	standing := s.outcome.Standing
	row := standingRow{
		Name: s.outcome.Name, Gate: s.outcome.Gate.String(), Verdict: view.Verdict(s.outcome.Gate),
		Attainment: "no data", Target: none, Budget: none, Requests: requestsText(s.Evidence()),
	}
	if standing.Found {
		row.Attainment = view.Attainment(standing.Share, standing.Target)
	}
	if standing.Target != 0 {
		row.Target = numbers.Target(standing.Target)
	}
	if standing.Criterion != nil {
		row.Target += " for " + view.Measure(standing.Criterion.Key)
	}
	if left, found := s.BudgetLeft(); found {
		row.Budget = numbers.Between(left, numbers.Budget)
	}
	if s.outcome.Gate == assess.Undecided {
		row.Why = "Undecided: " + terminal.Text(s.WhyUndecided()) + "."
	}
	return row
}
