package suggest

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/report"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// newHeading answers for the whole input. At least one of the suggestions must have limits.
func newHeading(input string, all []*Suggestion) view.Heading {
	suggested := Suggested(all)
	first := suggested[0]
	target := numbers.Target(first.Policy.Target)
	h := view.Heading{Answer: fmt.Sprintf("At least %s of the requests of %s kept within these limits: %s.", target, first.Subject, view.Limits(first.Policy.Policy))}
	if len(all) > 1 {
		some := view.SomeOf(len(suggested), len(all), "models")
		h.Answer = fmt.Sprintf("Limits were found for %s, and at least %s of each one's requests kept within them.", some, target)
	}
	var evaluations []*eval.Evaluation
	for _, s := range all {
		if s.Refusal != nil {
			h.Next = append(h.Next, "There is no policy for "+s.Subject+": see the message of sloctl suggest.")
		}
	}
	for _, s := range suggested {
		evaluations = append(evaluations, s.evaluations...)
		if len(all) > 1 {
			h.Next = append(h.Next, "For "+s.Subject+": "+view.Limits(s.Policy.Policy)+".")
		}
	}
	h.Next = append(h.Next, "They are the tightest that the period would have met. They leave no room for a worse one, so loosen them before you promise them.")
	h.Facts = []view.Fact{{Label: "Input", Value: input}, {Label: "Period", Value: report.PeriodInWords(evaluations)}}
	return h
}
