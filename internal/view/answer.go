package view

import (
	"fmt"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Attainment writes bounds so that rounding takes neither across the target.
func Attainment(share tally.Bounds, target float64) string {
	reaches := func(v float64) bool { return assess.Reaches(v, target) }
	return numbers.Between(share, func(v float64) string { return numbers.PercentWhere(v, reaches) })
}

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
		opening := [...]string{
			assess.NoTarget: "No target was set", assess.Passed: "The target was met",
			assess.Undecided: "It is undecided whether the target was met", assess.Failed: "The target was missed",
		}[worst.Gate]
		return opening + ": " + worst.clause() + "."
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
	some := fmt.Sprintf("%d of %d %s", alike, len(outcomes), groups)
	if alike == len(outcomes) {
		some = fmt.Sprintf("All %d %s", alike, groups)
	}
	opening := some + " " + Verdict(worst.Gate) + " the target"
	switch {
	case worst.Gate == assess.NoTarget:
		opening = fmt.Sprintf("No target was set for the %d %s", alike, groups)
	case worst.Gate == assess.Undecided:
		opening = "It is undecided whether " + strings.ToLower(some) + " met the target"
	case worst.Gate == assess.Passed && withTarget < len(outcomes):
		opening += ", and the rest have none"
	}
	return fmt.Sprintf("%s: for the worst, %s, %s.", opening, worst.Name, worst.clause())
}

func (o Outcome) clause() string {
	s := o.Standing
	if !s.Found {
		return "there is no data to judge by"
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

var measures = map[string]string{
	"ttft": "the time to the first token", "tpot": "the time for each further token", "itl": "the gap between two tokens",
	"e2e": "the time to the whole answer", "queue": "the time in the queue",
}

// Measure says what a criterion limits, in plain words.
func Measure(key policy.Key) string { return measure(key.String()) }

func measure(key string) string {
	side, metric, _ := strings.Cut(key, ".")
	words, known := measures[metric]
	switch {
	case !known:
		return key
	case side == "client":
		return words + " at the client"
	default:
		return words
	}
}

// Limits says what a policy asks of a request.
func Limits(p *policy.Policy) string {
	limits := make([]string, len(p.Criteria))
	for i, c := range p.Criteria {
		limits[i] = numbers.Limit(c.MaxMS, c.PerInputTokenMS, c.PerOutputTokenMS) + " for " + Measure(c.Key)
	}
	return strings.Join(limits, "; ")
}
