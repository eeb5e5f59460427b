// Package present writes capacities as text, as JSON, and as a web page.
package present

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capacity"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/report"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// Report is what the text and the page show.
type Report struct {
	// Input names what was read, and Evaluations are what it gave.
	Input       string
	Evaluations []*eval.Evaluation
	Results     []*capacity.Result
	// Rate is the one to count replicas for, or 0.
	Rate float64
}

// finding is how much a result tells, worst first.
type finding int

const (
	missesAtAnyLoad finding = iota
	unmeasurable
	undecided
	unboundedEstimate
	boundedEstimate
	onlyLowerBound
)

func findingOf(r *capacity.Result) finding {
	hasLower := r.Lower != nil && *r.Lower > 0
	switch {
	case r.Unmeasurable != "":
		return unmeasurable
	case r.Rate == nil && hasLower:
		return onlyLowerBound
	case r.Rate == nil:
		return undecided
	case *r.Rate == 0:
		return missesAtAnyLoad
	case hasLower:
		return boundedEstimate
	default:
		return unboundedEstimate
	}
}

// isPlannable tells that some rate is known to meet the target.
func (f finding) isPlannable() bool { return f >= boundedEstimate }

func (f finding) tone() view.Tone {
	switch {
	case f == missesAtAnyLoad:
		return view.Bad
	case f.isPlannable():
		return view.Good
	default:
		return view.Warn
	}
}

// worstFirst orders the results that can be planned by from the lowest rate, and the others before them.
func (p Report) worstFirst() []*capacity.Result {
	return slices.SortedStableFunc(slices.Values(p.Results), func(a, b *capacity.Result) int {
		if findingOf(a).isPlannable() && findingOf(b).isPlannable() {
			return cmp.Compare(*a.Planned(), *b.Planned())
		}
		return cmp.Compare(findingOf(a), findingOf(b))
	})
}

// heading answers for the whole input, and then tells of the worst group.
func (p Report) heading() view.Heading {
	results := p.worstFirst()
	worst := results[0]
	sentences := []string{view.Sentence(p.clause(worst))}
	if len(results) > 1 {
		sentences = []string{p.answerForAll(results), view.Worst(worst.Name, p.clause(worst))}
	}
	sentences = append(sentences, p.advice(worst)...)
	return view.Heading{
		Kind: "Engine capacity", Answer: sentences[0], Tone: findingOf(worst).tone(), Next: sentences[1:],
		Facts: report.Facts(p.Input, p.Evaluations),
	}
}

func (p Report) answerForAll(worstFirst []*capacity.Result) string {
	groups := report.GroupWord(capacity.Subjects(p.Results)) + "s"
	unplannable := slices.DeleteFunc(slices.Clone(worstFirst), func(r *capacity.Result) bool { return findingOf(r).isPlannable() })
	if len(unplannable) > 0 {
		return "No rate is known to meet the target for " + view.SomeOf(len(unplannable), len(worstFirst), groups) + "."
	}
	lowest := slices.MinFunc(worstFirst, func(a, b *capacity.Result) int { return cmp.Compare(*a.Lower, *b.Lower) })
	return fmt.Sprintf("For each of the %d %s, one engine can serve at least %s requests a second.", len(worstFirst), groups, p.lowerBound(lowest))
}

func (p Report) clause(r *capacity.Result) string {
	target := numbers.Target(r.Policy.Target)
	meetingIt := " requests a second, with " + target + " of them within the limits"
	switch findingOf(r) {
	case missesAtAnyLoad:
		return "even at the lightest load, fewer than " + target + " of requests are within the limits"
	case unmeasurable:
		return "the capacity cannot be measured"
	case undecided:
		return "it is undecided at what load one engine keeps " + target + " of requests within the limits"
	case unboundedEstimate:
		return "one engine may serve about " + p.estimate(r) + meetingIt + ", but that is too unsure to plan by"
	case boundedEstimate:
		return "one engine can serve about " + p.estimate(r) + meetingIt
	default:
		return "one engine can serve at least " + p.lowerBound(r) + meetingIt
	}
}

// advice says what to do with a result.
func (p Report) advice(r *capacity.Result) (sentences []string) {
	switch f := findingOf(r); {
	case f == missesAtAnyLoad:
		return []string{"More engines would not help. Look for a cause other than load, with sloctl eval."}
	case f == unmeasurable:
		return []string{view.Sentence(r.WhyUnmeasurable())}
	case r.Lower == nil:
		return []string{"The input gives no lower bound: see the warnings."}
	case !f.isPlannable():
		return []string{"No rate is shown to meet the target beyond chance: record a longer run."}
	}
	sentences = append(sentences, p.plan(r))
	if headroom := r.Headroom(); headroom == nil {
		sentences = append(sentences, "Only a busier run would show its limit.")
	} else if *headroom < 0 {
		sentences = append(sentences, "At its busiest, an engine was sent more than it can serve: "+busiestRate(r)+" a second.")
	}
	if len(r.Slowdowns) > 0 {
		sentences = append(sentences, "This leaves out the time in which the engine itself was slower: see the warnings.")
	} else if len(r.Warnings) > 0 {
		sentences = append(sentences, "Read the warnings before you rely on this.")
	}
	return sentences
}

func (p Report) plan(r *capacity.Result) string {
	plan := "Plan by the lower bound, " + p.lowerBound(r) + " a second"
	replicas, load := r.Replicas(p.Rate), numbers.Decimals(p.Rate, 6)
	switch {
	case replicas == nil:
		return plan + "."
	case *replicas == 1:
		return plan + ": one replica is enough for " + load + " a second."
	default:
		return plan + ": it takes " + numbers.Count(*replicas) + " replicas to serve " + load + " a second."
	}
}
