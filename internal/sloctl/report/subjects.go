package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// subject is an evaluation, with its name and how it did.
type subject struct {
	*eval.Evaluation
	outcome view.Outcome
}

// Names tell the evaluations apart, and are safe for a terminal.
func Names(evaluations []*eval.Evaluation) []string {
	names, several := make([]string, len(evaluations)), hasSeveralPolicies(evaluations)
	unnamed := "all requests"
	if len(evaluations) > 1 {
		unnamed = "other requests"
	}
	for i, e := range evaluations {
		name := Scope(e)
		if isModel(e) {
			name = e.Group[0][1]
		}
		if several {
			name = strings.TrimSuffix(e.Policy.Name+": "+name, ": ")
		}
		names[i] = cmp.Or(terminal.Text(name), unnamed)
	}
	return names
}

// worstFirst orders the evaluations by verdict, and then by how far they are from their targets.
func worstFirst(evaluations []*eval.Evaluation) []subject {
	subjects := make([]subject, len(evaluations))
	for i, name := range Names(evaluations) {
		subjects[i] = subject{evaluations[i], outcomeOf(evaluations[i], name)}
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
	outcome := view.OutcomeOf(name, e.Evidence())
	// Bounds that are wide for lack of a measurement are withheld, unless they decide a target.
	if decides := outcome.Gate == assess.Failed || outcome.Gate == assess.Passed; e.Unmeasurable() != "" && !decides {
		outcome.Standing, outcome.Unmeasured = assess.Standing{Target: e.Policy.Target}, e.Unmeasured()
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

// GroupWord is what one subject is called.
func GroupWord(evaluations []*eval.Evaluation) string {
	if hasSeveralPolicies(evaluations) || slices.ContainsFunc(evaluations, func(e *eval.Evaluation) bool { return !isModel(e) }) {
		return "group"
	}
	return "model"
}
