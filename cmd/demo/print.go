package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
)

func printMissedSpan(w io.Writer, spans []ptrace.Span) {
	for _, span := range spans {
		if _, missed := span.Attributes().Get("slo.cause"); !missed {
			continue
		}
		fmt.Fprintf(w, "\nA span that missed, as exported (trace %s):\n", span.TraceID())
		for key, value := range span.Attributes().All() {
			switch {
			case strings.HasPrefix(key, "gen_ai.latency."):
				fmt.Fprintf(w, "  %-40s %.3f s\n", key, value.Double())
			case strings.HasPrefix(key, "slo."):
				fmt.Fprintf(w, "  %-40s %s\n", key, value.AsString())
			}
		}
		return
	}
}

func printFigures(w io.Writer, metrics *metricsink.Sink) error {
	fmt.Fprintln(w, "\nThe exported metrics:")
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "  policy\tlimits\tspans alone\toffered attainment\tdriven away\tstopped\tgoodput\tmisses by cause")
	var abandoned float64
	for _, target := range metrics.Find("slo.target") {
		name := target.Attributes["slo.policy.name"]
		of := " slo.policy.name=" + name
		met := metrics.Sum("slo.requests slo.outcome=met" + of)
		fmt.Fprintf(table, "  %s\t%s\t%s (%.0f/%.0f)\t%s (%.0f/%.0f)\t%.0f\t%.0f\t%.2f req/s\t%s\n", name, limits(metrics, of),
			bounds(metrics, "slo.attainment"+of), met, metrics.Sum("slo.requests"+of),
			bounds(metrics, "slo.offered.attainment"+of), met, metrics.Sum("slo.engine.requests"+of),
			metrics.Sum("slo.abandoned slo.abandoned.kind=driven_away"+of), metrics.Sum("slo.abandoned slo.abandoned.kind=stopped"+of),
			metrics.Sum("slo.goodput.requests slo.bound=lower"+of), causes(metrics, of))
		abandoned = metrics.Sum("slo.engine.requests slo.engine.result=abandoned" + of)
	}
	fmt.Fprintf(table, "\n%.0f clients gave up and left no span. The server's HTTP counters show them.\n", abandoned)
	fmt.Fprintln(table, "The driven away left after the policy was certainly missed. The rest count as stop buttons, in the lower bound only.")
	fmt.Fprintln(table, "The one number to read is offered attainment (slo.offered.attainment): it counts the clients that left.")
	return table.Flush()
}

func bounds(metrics *metricsink.Sink, query string) string {
	b := tally.Bounds{Lower: metrics.Sum(query + " slo.bound=lower"), Upper: metrics.Sum(query + " slo.bound=upper")}
	return numbers.Between(b, numbers.Percent)
}

func limits(metrics *metricsink.Sink, of string) string {
	var parts []string
	for _, s := range metrics.Find("slo.criterion.limit" + of) {
		parts = append(parts, fmt.Sprintf("%s %gs", strings.TrimPrefix(s.Attributes["slo.criterion.key"], "server."), s.Value()))
	}
	return strings.Join(parts, ", ")
}

func causes(metrics *metricsink.Sink, of string) string {
	series := metrics.Find("slo.misses" + of)
	slices.SortStableFunc(series, func(a, b *metricsink.Series) int { return cmp.Compare(b.Value(), a.Value()) })
	var parts []string
	for _, s := range series {
		if s.Value() > 0 {
			parts = append(parts, fmt.Sprintf("%s %.0f", s.Attributes["slo.cause"], s.Value()))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
