package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"go.opentelemetry.io/collector/pdata/ptrace"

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
	fmt.Fprintln(table, "  policy\tlimits\tspans alone\toffered\tgoodput\tmisses by cause")
	var abandoned float64
	for _, target := range metrics.Find("slo.target") {
		name := target.Attributes["slo.policy.name"]
		of := " slo.policy.name=" + name
		certain, met := of+" slo.bound=lower", metrics.Sum("slo.requests slo.outcome=met"+of)
		fmt.Fprintf(table, "  %s\t%s\t%.1f%% (%.0f/%.0f)\t%.1f%% (%.0f/%.0f)\t%.2f req/s\t%s\n", name, limits(metrics, of),
			100*metrics.Sum("slo.attainment"+certain), met, metrics.Sum("slo.requests"+of),
			100*metrics.Sum("slo.offered.attainment"+certain), met, metrics.Sum("slo.engine.requests"+of),
			metrics.Sum("slo.goodput.requests"+certain), causes(metrics, of))
		abandoned = metrics.Sum("slo.engine.requests slo.engine.result=abandoned" + of)
	}
	fmt.Fprintf(table, "\n%.0f clients gave up and left no span. The engine's histograms show them, and \"offered\" counts them.\n", abandoned)
	return table.Flush()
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
