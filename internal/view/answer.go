package view

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Attainment writes bounds so that rounding takes neither across the target.
func Attainment(share tally.Bounds, target float64) string {
	if SaysNothing(share) {
		return "unknown"
	}
	return assess.Beside(share, target)
}

// SaysNothing tells that bounds of a share are "at most 100%".
func SaysNothing(share tally.Bounds) bool { return share.NoLower && share.Upper >= 1 }

// Verdict says in a word or two how a target fared.
func Verdict(g assess.Gate) string {
	return [...]string{assess.NoTarget: "no target", assess.Passed: "met", assess.Undecided: "undecided", assess.Failed: "missed"}[g]
}

// Outcome is how one group did.
type Outcome struct {
	Name     string
	Gate     assess.Gate
	Standing assess.Standing
	// MayHideMisses tells that some evidence is missing, which the bounds do not show.
	MayHideMisses bool
	// FinishedOnly tells that the share leaves out the requests that left no span.
	FinishedOnly bool
	// Unmeasured is the criterion for lack of which there is no share, or nil.
	Unmeasured *policy.Criterion
}

// OutcomeOf goes by the evidence alone.
func OutcomeOf(name string, e assess.Evidence) Outcome {
	return Outcome{
		Name: name, Gate: e.Gate(), Standing: e.Standing(), MayHideMisses: len(e.Obstacles()) > 0,
		FinishedOnly: e.Basis() == assess.Spans && !e.Requests.Columns.Policy.CountsClients(),
	}
}

// Answer says in one sentence how some groups did. They come worst first, and groups is the word for them, such as "models".
func Answer(outcomes []Outcome, groups string) string {
	worst := outcomes[0]
	if len(outcomes) == 1 {
		return worst.sentence()
	}
	var alike, undecided, withTarget int
	for _, o := range outcomes {
		if o.Gate == worst.Gate {
			alike++
		}
		if o.Gate == assess.Undecided {
			undecided++
		}
		if o.Gate != assess.NoTarget {
			withTarget++
		}
	}
	some := SomeOf(alike, len(outcomes), groups)
	switch {
	case worst.Gate == assess.NoTarget:
		return Sentence(some + " were measured, with no target to meet")
	case worst.Gate == assess.Undecided:
		return "It is undecided whether " + some + " met the target."
	case worst.Gate == assess.Passed && withTarget < len(outcomes):
		return Sentence(some + " met the target, and the rest have none")
	case worst.Gate == assess.Failed && undecided > 0:
		return Sentence(fmt.Sprintf("%s missed the target, and %d more may have", some, undecided))
	default:
		return Sentence(some + " " + Verdict(worst.Gate) + " the target")
	}
}

// Worst is the sentence that follows an answer for several groups.
func Worst(group, clause string) string { return "The worst is " + group + ": " + clause + "." }

func (o Outcome) sentence() string {
	return [...]string{
		assess.NoTarget:  "No target was set",
		assess.Passed:    "The target was met",
		assess.Undecided: "It is undecided whether the target was met",
		assess.Failed:    "The target was missed",
	}[o.Gate] + ": " + o.Clause() + "."
}

// Clause says how the attainment stands to its target, as a part of a sentence.
func (o Outcome) Clause() string {
	s := o.Standing
	if !s.Found && o.Unmeasured != nil {
		return Measure(o.Unmeasured.Key) + " cannot be measured from this input"
	}
	if !s.Found {
		return "there is no data to judge by"
	}
	if SaysNothing(s.Share) {
		return "the data cannot tell what share of requests were served within the limits"
	}
	share := Attainment(s.Share, s.Target) + " of requests"
	if o.FinishedOnly {
		share = Attainment(s.Share, s.Target) + " of finished requests"
	}
	clause := share + " were served within the limits"
	if s.Criterion != nil {
		clause = share + " were within the limit on " + Measure(s.Criterion.Key)
	}
	if s.Target != 0 {
		clause += ", against a target of " + numbers.Target(s.Target)
	}
	if o.MayHideMisses && o.Gate != assess.Failed {
		clause += ", but the data may hide misses"
	}
	return clause
}
