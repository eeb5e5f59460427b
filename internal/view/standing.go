package view

import "github.com/otelcol-slo/otelcol-slo/internal/assess"

// Standing says how an attainment stands to its target, as a part of a sentence.
func Standing(s assess.Standing) string { return Outcome{Standing: s}.clause() }
