package report

import (
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
)

// Percent writes a share as the report does.
func Percent(share float64) string { return numbers.Percent(share) }

// Decimals rounds, and writes no trailing zeros.
func Decimals(v float64, places int) string { return numbers.Decimals(v, places) }

// Scope names the component, run, case and group of an evaluation; it may be empty.
func Scope(e *eval.Evaluation) string { return scope(e) }
