package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/incidents"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// newHeading answers for the whole input, and then tells of the worst group.
func newHeading(input string, evaluations []*eval.Evaluation, subjects []subject) view.Heading {
	var outcomes []view.Outcome
	for _, s := range subjects {
		outcomes = append(outcomes, s.outcome)
	}
	// Groups can miss a target as a whole, though nothing says which of them did.
	if i := slices.IndexFunc(evaluations, (*eval.Evaluation).FailsAsAWhole); i >= 0 && outcomes[0].Gate != assess.Failed {
		outcomes = []view.Outcome{outcomeOf(evaluations[i].AllGroups, "")}
	}
	worst, sentences := subjects[0], []string{view.Answer(outcomes, GroupWord(evaluations)+"s")}
	if len(subjects) > 1 {
		sentences = append(sentences, view.Worst(worst.outcome.Name, worst.outcome.Clause()))
	}
	outageCostMost := len(worst.Incidents) > 0 && duringOutage(worst.Evaluation, worst.Incidents[0])
	if len(worst.Incidents) > 0 && !outageCostMost {
		sentences = append(sentences, costliestIncident(worst.Evaluation, len(subjects) > 1))
	}
	if outage := outageText(subjects); outage != "" && outageCostMost && len(subjects) == 1 {
		sentences = slices.Insert(sentences, 0, outage)
	} else if outage != "" {
		sentences = append(sentences, outage)
	}
	return view.Heading{
		Kind: "SLO report", Answer: sentences[0], Tone: view.ToneOf(outcomes[0].Gate), Next: sentences[1:],
		Facts: Facts(input, evaluations),
	}
}

// Facts name the input, the period and the limits.
func Facts(input string, evaluations []*eval.Evaluation) []view.Fact {
	return append([]view.Fact{{Label: "Input", Value: input}, {Label: "Period", Value: PeriodInWords(evaluations)}}, LimitFacts(evaluations)...)
}

// PeriodInWords covers all the evaluations.
func PeriodInWords(evaluations []*eval.Evaluation) string {
	return cmp.Or(periodText(periodOf(evaluations)), "the input has no dates")
}

// LimitFacts has one for each policy.
func LimitFacts(evaluations []*eval.Evaluation) (list []view.Fact) {
	several := hasSeveralPolicies(evaluations)
	for _, e := range evaluations {
		limits := view.Fact{Label: "Limits", Value: view.Limits(e.Policy)}
		if several || e.Source != "flags" {
			limits.Label += " of " + e.Policy.Name
		}
		if !slices.Contains(list, limits) {
			list = append(list, limits)
		}
	}
	return list
}

func costliestIncident(e *eval.Evaluation, oneOfSeveral bool) string {
	i, whose, which := e.Incidents[0], "The", "one incident"
	if oneOfSeveral {
		whose = "Its"
	}
	if len(e.Incidents) > 1 {
		which = fmt.Sprintf("costliest of %d incidents", len(e.Incidents))
	}
	cause := terminal.Text(i.Gist())
	if i.Cause == incidents.Unknown {
		cause = "The cause is unknown"
	}
	when := timeOf(e, i)
	return fmt.Sprintf("%s %s lasted from %s. %s.", whose, which, fromTo(e, when.Start, when.End), cause)
}

// fromTo writes the date only where the period has several.
func fromTo(e *eval.Evaluation, start, end int64) string {
	return view.FromTo(time.Unix(0, start), time.Unix(0, end), e.Period.Dates() > 1)
}
