// Package report presents evaluations: as text, as JSON, and as a web page.
package report

import (
	"math"
	"strings"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

const none = "-"

// count keeps a decimal in a small one, which sampling can make a fraction.
func count(v float64) string {
	if v < 1000 {
		return numbers.Decimals(v, 1)
	}
	return numbers.Count(v)
}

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

func periodText(p eval.Period) string {
	if p.End == 0 {
		return ""
	}
	return view.Period(time.Unix(0, p.Start), time.Unix(0, p.End))
}
