package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
)

const aboutRecording = `The input is ` + recording + `, replayed through ` + collectorBinary + `:
three minutes of vLLM 0.10.2, in which traffic rises from 4 to 18 requests a second for 50 s.
The latencies are a real H100's. The model had random weights, and ran without FlashAttention
or torch.compile, so these rates are not vLLM's best.
`

func printAnswer(w io.Writer, metrics *metricsink.Sink) {
	fmt.Fprintf(w, "In this overload, %s of %s requests met the SLO, against a target of %s.\n\n",
		bounds(metrics, "slo.offered.attainment"), count(metrics, "slo.engine.requests"), numbers.Target(metrics.Sum("slo.target")))
	fmt.Fprintf(w, "The SLO allows %s to the first token (TTFT), and %s for each later one on average (TPOT).\n",
		limit(metrics, "server.ttft"), limit(metrics, "server.tpot"))
	fmt.Fprint(w, aboutRecording)
}

func printFigures(w io.Writer, metrics *metricsink.Sink) {
	fmt.Fprintln(w, "\nThe exported metrics:")
	for _, row := range []struct{ name, value, meaning string }{
		{"slo.offered.attainment", bounds(metrics, "slo.offered.attainment"), "of all requests met the SLO: the number to read"},
		{"slo.attainment", bounds(metrics, "slo.attainment"), "of the " + count(metrics, "slo.requests") + " that left a span met it"},
		{"slo.goodput.requests", numbers.Decimals(metrics.Sum("slo.goodput.requests slo.bound=lower"), 1), "requests met it each second"},
		{"slo.misses", count(metrics, "slo.misses"), "spans missed it; by cause: " + causes(metrics)},
		{"slo.abandoned", count(metrics, "slo.abandoned"), "clients gave up and left no span; of those,"},
		{"  driven_away", count(metrics, "slo.abandoned slo.abandoned.kind=driven_away"), "left after the SLO was certainly missed"},
		{"  stopped", count(metrics, "slo.abandoned slo.abandoned.kind=stopped"), "may have pressed stop, hence the two bounds"},
	} {
		fmt.Fprintf(w, "  %-24s %-16s %s\n", row.name, row.value, row.meaning)
	}
}

func printMissedSpan(w io.Writer, spans []ptrace.Span) {
	for _, span := range spans {
		if _, missed := span.Attributes().Get("slo.cause"); !missed {
			continue
		}
		fmt.Fprintf(w, "\nA span that missed, as exported (trace %s):\n", span.TraceID())
		for key, value := range span.Attributes().All() {
			switch {
			case strings.HasPrefix(key, "gen_ai.latency."):
				fmt.Fprintf(w, "  %-41s %.3f s\n", key, value.Double())
			case strings.HasPrefix(key, "slo."):
				fmt.Fprintf(w, "  %-41s %s\n", key, value.AsString())
			}
		}
		return
	}
}

func count(metrics *metricsink.Sink, query string) string { return numbers.Count(metrics.Sum(query)) }

func bounds(metrics *metricsink.Sink, query string) string {
	b := numbers.Bounds{Lower: metrics.Sum(query + " slo.bound=lower"), Upper: metrics.Sum(query + " slo.bound=upper")}
	return numbers.Between(b, numbers.Percent)
}

func limit(metrics *metricsink.Sink, key string) string {
	return numbers.Limit(1000*metrics.Sum("slo.criterion.limit slo.criterion.key="+key), 0, 0)
}

func causes(metrics *metricsink.Sink) string {
	series := metrics.Find("slo.misses")
	slices.SortStableFunc(series, func(a, b *metricsink.Series) int { return cmp.Compare(b.Value(), a.Value()) })
	var parts []string
	for _, s := range series {
		if s.Value() > 0 {
			parts = append(parts, s.Attributes["slo.cause"]+" "+numbers.Count(s.Value()))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
