// Package report presents evaluations: as text, as JSON, and as a web page.
package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
)

const none = "-"

func count(v float64) string { return numbers.Decimals(v, 1) }

func rate(v float64) string { return numbers.Decimals(v, 4) }

func milliseconds(ms float64) string { return numbers.Decimals(ms, 6) + " ms" }

// measured rounds up, so that the figure would hold as a limit.
func measured(ms float64) string {
	scale := 10.0
	if ms < 10 {
		scale = 1000
	}
	return milliseconds(math.Ceil(ms*scale) / scale)
}

// Scope names the component, run, case and group of an evaluation; it may be empty.
func Scope(e *eval.Evaluation) string {
	var parts []string
	if e.Component != "" {
		parts = append(parts, e.Component)
	}
	if e.Run != "" {
		parts = append(parts, e.Run)
	}
	if e.Case != "" {
		parts = append(parts, "case "+e.Case)
	}
	for _, pair := range e.Group {
		parts = append(parts, pair[0]+"="+pair[1])
	}
	if e.Overflow {
		parts = append(parts, "all further groups")
	}
	return strings.Join(parts, ", ")
}

var criterionHeadings = []string{"criterion", "limit", "pass", "fail", "unknown", "attainment", "reached"}

func criterionRows(e *eval.Evaluation) (rows [][]string) {
	for i, c := range e.Policy.Criteria {
		if e.Counts != nil && e.Engines == nil && c.Target == 0 { // Collectors count only those with a target.
			rows = append(rows, []string{c.Key.String(), limitOf(&c), none, none, none, none, none})
			continue
		}
		attainment, reached := none, none
		if share, found := e.CriterionAttainment(i); found {
			attainment = numbers.Between(share, numbers.Percent)
		}
		if share, found := e.OfferedCriterionAttainment(i); found && numbers.Between(share, numbers.Percent) != attainment {
			attainment += " (" + numbers.Between(share, numbers.Percent) + " of offered)"
		}
		if c.Target != 0 {
			attainment += " (target " + numbers.Percent(c.Target) + ")"
		}
		share, ms, found := e.Reached(i)
		if found && e.Population == eval.EngineMetrics {
			reached = fmt.Sprintf("p%s %s (a bucket boundary)", numbers.Decimals(100*share, 4), numbers.Limit(ms, 0, 0))
		} else if found {
			reached = fmt.Sprintf("p%s %s%s", numbers.Decimals(100*share, 4), measured(ms), confidence(e, i))
		} else if lost := e.LostShare(); lost > 1-share {
			reached = fmt.Sprintf("p%s cannot be reached: up to %s never finished", numbers.Decimals(100*share, 4), numbers.Percent(lost))
		} else if len(e.Latencies[i].Cells()) > 0 && len(e.Evidence().Doubts()) == 0 {
			reached = fmt.Sprintf("p%s at no limit", numbers.Decimals(100*share, 4))
		} else if e.Population == eval.EngineMetrics && e.Engines.Observed(i) > 0 && len(e.Evidence().Doubts()) == 0 {
			reached = fmt.Sprintf("p%s at no bucket boundary", numbers.Decimals(100*share, 4))
		}
		rows = append(rows, []string{
			c.Key.String(), limitOf(&c), count(e.CriterionCount(i, judge.Pass) + e.CriterionCount(i, judge.NotApplicable)),
			count(e.CriterionCount(i, judge.Fail)), count(e.CriterionCount(i, judge.CriterionUnknown)), attainment, reached,
		})
	}
	return rows
}

func confidence(e *eval.Evaluation, criterion int) string {
	switch c, found := e.ReachedConfidence(criterion); {
	case !found:
		return ""
	case c.Bursty:
		return " (too few bursts to be sure)"
	case c.TooFew:
		return " (too few requests to be sure)"
	case c.NoUpper:
		return " (95% sure: " + measured(c.LowerMS) + " or more)"
	default:
		return " (95% sure: " + strings.TrimSuffix(measured(c.LowerMS), " ms") + " to " + measured(c.UpperMS) + ")"
	}
}

func limitOf(c *policy.Criterion) string {
	return numbers.Limit(c.MaxMS, c.PerInputTokenMS, c.PerOutputTokenMS)
}
