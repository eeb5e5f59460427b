// Package report presents evaluations: as text, as JSON, and as a web page.
package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const none = "-"

// percent has more digits near 100%, and never rounds up to it.
func percent(share float64) string {
	if share > 0.99 && share < 1 {
		return decimals(math.Min(100*share, 99.999), 3) + "%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

func decimals(v float64, places int) string {
	scale := math.Pow10(places)
	if v > 1e12 {
		return strconv.FormatFloat(v, 'g', 4, 64)
	}
	return strconv.FormatFloat(math.Round(v*scale)/scale, 'f', -1, 64)
}

func count(v float64) string { return decimals(v, 1) }

func rate(v float64) string { return decimals(v, 4) }

func milliseconds(ms float64) string { return decimals(ms, 6) + " ms" }

// measured rounds up, so that the figure would hold as a limit.
func measured(ms float64) string {
	scale := 10.0
	if ms < 10 {
		scale = 1000
	}
	return milliseconds(math.Ceil(ms*scale) / scale)
}

func between(b tally.Bounds, format func(float64) string) string {
	if b.NoLower {
		return "at most " + format(b.Upper)
	}
	if format(b.Lower) == format(b.Upper) {
		return format(b.Lower)
	}
	return format(b.Lower) + " to " + format(b.Upper)
}

// scope names the component, run, case and group of an evaluation; it may be empty.
func scope(e *eval.Evaluation) string {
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
		attainment, reached := none, none
		if share, found := e.CriterionAttainment(i); found {
			attainment = between(share, percent)
		}
		if share, found := e.OfferedCriterionAttainment(i); found && between(share, percent) != attainment {
			attainment += " (" + between(share, percent) + " of offered)"
		}
		if c.Target != 0 {
			attainment += " (target " + percent(c.Target) + ")"
		}
		share, ms, found := e.Reached(i)
		if found {
			reached = fmt.Sprintf("p%s %s%s", decimals(100*share, 4), measured(ms), confidence(e, i))
		} else if lost := e.LostShare(); lost > 1-share {
			reached = fmt.Sprintf("p%s cannot be reached: up to %s never finished", decimals(100*share, 4), percent(lost))
		} else if len(e.Latencies[i].Cells()) > 0 && len(e.Doubts) == 0 {
			reached = fmt.Sprintf("p%s at no limit", decimals(100*share, 4))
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
	case c.TooFew:
		return " (too few requests to be sure)"
	case c.NoUpper:
		return " (95% sure: " + measured(c.LowerMS) + " or more)"
	default:
		return " (95% sure: " + strings.TrimSuffix(measured(c.LowerMS), " ms") + " to " + measured(c.UpperMS) + ")"
	}
}

// limitOf writes the allowances as the flag does.
func limitOf(c *policy.Criterion) string {
	limit := milliseconds(c.MaxMS)
	if c.PerInputTokenMS != 0 {
		limit += " + " + decimals(c.PerInputTokenMS, 6) + "/in"
	}
	if c.PerOutputTokenMS != 0 {
		limit += " + " + decimals(c.PerOutputTokenMS, 6) + "/out"
	}
	return limit
}
