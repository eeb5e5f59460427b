package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/report"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// Input names the two runs for people.
type Input struct{ Old, New string }

func (v Verdict) tone() view.Tone {
	return [...]view.Tone{Same: view.Good, Better: view.Good, Unknown: view.Warn, Worse: view.Bad}[v]
}

// newHeading answers for the whole input, and then tells of the worst group.
func newHeading(input Input, comparisons []*Comparison) view.Heading {
	worst := Overall(comparisons)
	sentences := []string{worst.answer()}
	if len(comparisons) > 1 {
		sentences = []string{answerForAll(comparisons), worst.introduction()}
	}
	if worst.Verdict == Unknown {
		sentences = append(sentences, view.Sentence(worst.whyUnknown()))
	}
	if len(comparisons) == 1 || worst.Verdict != Same {
		sentences = append(sentences, worst.attainmentSentence())
	}
	if slices.ContainsFunc(comparisons, func(c *Comparison) bool { return len(c.Warnings) > 0 }) {
		sentences = append(sentences, "The runs were not sent the same traffic, so a change may not be the build's: see the warnings.")
	}
	sentences = slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" })
	return view.Heading{Kind: "SLO comparison", Answer: sentences[0], Tone: worst.Verdict.tone(), Next: sentences[1:], Facts: facts(input, comparisons)}
}

func (c *Comparison) answer() string {
	switch c.Verdict {
	case Worse:
		return "Do not ship: " + c.mainFigure().inWords() + "."
	case Unknown:
		return "It is undecided whether the new run is worse."
	case Better:
		return "The new run is better: " + c.mainFigure().inWords() + "."
	default:
		return "The new run is no worse: nothing changed by more than both its noise and the tolerance."
	}
}

// introduction names the group that decides for several. It is "" if none changed.
func (c *Comparison) introduction() string {
	switch c.Verdict {
	case Worse:
		return view.Worst(c.Name, c.mainFigure().inWords())
	case Unknown:
		return "It is undecided for " + c.Name + "."
	case Better:
		return "The largest gain is for " + c.Name + ": " + c.mainFigure().inWords() + "."
	default:
		return ""
	}
}

func answerForAll(comparisons []*Comparison) string {
	verdict := Overall(comparisons).Verdict
	var count int
	for _, c := range comparisons {
		if c.Verdict == verdict {
			count++
		}
	}
	some := view.SomeOf(count, len(comparisons), report.GroupWord(subjectsOf(comparisons))+"s")
	switch {
	case verdict == Worse:
		return "Do not ship: the new run is worse for " + some + "."
	case verdict == Unknown:
		return "It is undecided whether the new run is worse for " + some + "."
	case verdict == Same:
		return "The new run is no worse for " + some + "."
	case count < len(comparisons):
		return "The new run is better for " + some + ", and no worse for the rest."
	default:
		return "The new run is better for " + some + "."
	}
}

// whyUnknown gives the first of the reasons, in plainer words.
func (c *Comparison) whyUnknown() string {
	unmeasurable := func(e *eval.Evaluation) string {
		if e == nil || e.Unmeasurable() == "" {
			return ""
		}
		return report.WhyUnmeasurable(e)
	}
	switch before, after := unmeasurable(c.Old), unmeasurable(c.New); {
	case before != "" && before == after:
		return "neither run can be measured (" + before + ")"
	case before != "":
		return "the old run cannot be measured (" + before + ")"
	case after != "":
		return "the new run cannot be measured (" + after + ")"
	}
	if i := slices.IndexFunc(c.Figures, func(f *Figure) bool { return c.Reasons[0] == f.doubt() }); i >= 0 {
		return "for " + c.Figures[i].meaning() + ", " + c.Figures[i].Why
	}
	return c.Reasons[0]
}

// attainmentSentence tells how each run stood to the limits, since two runs can be equally bad. It may be "".
func (c *Comparison) attainmentSentence() string {
	f := cmp.Or(c.knownFigure(offeredName), c.knownFigure(attainmentName))
	if f == nil || f == c.mainFigure() {
		return ""
	}
	sentence := fmt.Sprintf("The new run served %s of requests within the limits, and the old one %s", f.format(f.New.Value), f.format(f.Old.Value))
	if c.Policy.Target != 0 {
		sentence += ", against a target of " + numbers.Target(c.Policy.Target)
	}
	return sentence + "."
}

// knownFigure is nil unless both runs have it.
func (c *Comparison) knownFigure(name string) *Figure {
	if i := slices.IndexFunc(c.Figures, func(f *Figure) bool { return f.Name == name && f.hasBoth() }); i >= 0 {
		return c.Figures[i]
	}
	return nil
}

func facts(input Input, comparisons []*Comparison) []view.Fact {
	var before, after []*eval.Evaluation
	for _, c := range comparisons {
		if c.Old != nil {
			before = append(before, c.Old)
		}
		if c.New != nil {
			after = append(after, c.New)
		}
	}
	tolerance := numbers.Target(comparisons[0].Tolerance) + " of the old latency, or of the error budget"
	return slices.Concat(
		[]view.Fact{
			{Label: "Old run", Value: input.Old + ", " + report.PeriodInWords(before)},
			{Label: "New run", Value: input.New + ", " + report.PeriodInWords(after)},
		},
		report.LimitFacts(subjectsOf(comparisons)),
		[]view.Fact{{Label: "Tolerance", Value: tolerance}},
	)
}
