package promrules

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
)

// series selects a metric's series of the policy.
func (w *writer) series(metric string, matchers ...string) string {
	return fmt.Sprintf("%s{%s}", metric, strings.Join(append([]string{is(policyLabel, w.policy.Name)}, matchers...), ", "))
}

// rate sums a counter's rate over replicas, and all labels but by.
func (w *writer) rate(by string, counter *metrics.Metric, window string, matchers ...string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s[%s]))", by, w.series(metricName(counter), matchers...), window)
}

// share has no value, and not NaN, where the whole is nothing.
func share(part, whole string) string { return fmt.Sprintf("(%s) / ((%s) > 0)", part, whole) }

func sumOf(by, a, b string) string { return aggregate("sum", by, a, b) }
func maxOf(by, a, b string) string { return aggregate("max", by, a, b) }
func minOf(by, a, b string) string { return aggregate("min", by, a, b) }

// aggregate keeps a group that only one of two terms has, which a binary operator would drop. The label keeps "or" from dropping the others.
func aggregate(operator, by, a, b string) string {
	return fmt.Sprintf(`%s by (%s) (label_replace(%s, "slo_term", "first", "", "") or (%s))`, operator, by, a, b)
}

func number(v float64) string { return strconv.FormatFloat(v, 'g', 9, 64) }
