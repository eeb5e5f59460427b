package report

import "github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"

// Percent writes a share as the report does.
func Percent(share float64) string { return percent(share) }

// Decimals rounds, and writes no trailing zeros.
func Decimals(v float64, places int) string { return decimals(v, places) }

// Scope names the component, run, case and group of an evaluation; it may be empty.
func Scope(e *eval.Evaluation) string { return scope(e) }
