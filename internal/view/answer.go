package view

import (
	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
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
}

// Answer says in one sentence how some groups did. They come worst first, and groups is the word for them, such as "models".
func Answer(outcomes []Outcome, groups string) string {
	worst := outcomes[0]
	if len(outcomes) == 1 {
		return worst.sentence()
	}
	var alike, withTarget int
	for _, o := range outcomes {
		if o.Gate == worst.Gate {
			alike++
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
	default:
		return Sentence(some + " " + Verdict(worst.Gate) + " the target")
	}
}

// Worst is the sentence that follows an Answer of several groups.
func Worst(o Outcome) string { return "The worst is " + o.Name + ": " + o.clause() + "." }

func (o Outcome) sentence() string {
	return [...]string{
		assess.NoTarget:  "No target was set",
		assess.Passed:    "The target was met",
		assess.Undecided: "It is undecided whether the target was met",
		assess.Failed:    "The target was missed",
	}[o.Gate] + ": " + o.clause() + "."
}

func (o Outcome) clause() string {
	s := o.Standing
	if !s.Found {
		return "there is no data to judge by"
	}
	if SaysNothing(s.Share) {
		return "the data cannot tell what share of requests were served within the limits"
	}
	clause := Attainment(s.Share, s.Target) + " of requests were served within the limits"
	if s.Criterion != nil {
		clause = Attainment(s.Share, s.Target) + " were within the limit on " + Measure(s.Criterion.Key)
	}
	if s.Target != 0 {
		clause += ", against a target of " + numbers.Target(s.Target)
	}
	if o.MayHideMisses && o.Gate != assess.Failed {
		clause += ", but the data may hide misses"
	}
	return clause
}
