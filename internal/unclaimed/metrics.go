package unclaimed

import (
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

var (
	metricGuesses = []guess{firstToken, perToken, {"itl", []string{"intertoken"}}}
	// mayBeOfTokens is a cheap test that spares most names the rest.
	mayBeOfTokens = []string{"token", "ttft", "tpot", "chunk", "TTFT", "Token"}
)

// Metrics warns of histograms of token latencies that no source has.
func (n *Notices) Metrics(metrics pmetric.Metrics) {
	found := map[string]string{}
	for metric := range walk.Metrics(metrics) {
		// A page with no TYPE lines gives a histogram's buckets as a gauge.
		name, isBuckets := strings.CutSuffix(metric.Name(), "_bucket")
		if kind := metric.Type(); !isBuckets && kind != pmetric.MetricTypeHistogram && kind != pmetric.MetricTypeExponentialHistogram {
			continue
		}
		if !slices.ContainsFunc(mayBeOfTokens, func(word string) bool { return strings.Contains(name, word) }) ||
			n.sources.Metric(name) != nil || n.sources.IsEngineMetric(name) {
			continue
		}
		squeezed := squeeze(selector.Clean(name))
		if i := slices.IndexFunc(metricGuesses, func(g guess) bool { return g.fits(squeezed) }); i >= 0 && found[metricGuesses[i].key] == "" {
			unit := unitOf(name)
			if unit == "UNIT" {
				unit = unitOf("_" + metric.Unit())
			}
			found[metricGuesses[i].key] = fmt.Sprintf("{name: %s, unit: %s}", scalar(name), unit)
		}
	}
	var parts []string
	for _, g := range metricGuesses {
		if found[g.key] != "" {
			parts = append(parts, g.key+": "+found[g.key])
		}
	}
	if entry := strings.Join(parts, ", "); entry != "" && n.firstTime("metrics "+entry) {
		n.logger.Warn("Some histograms look like LLM latencies, but no source takes them, so they are not counted. To count them, check and add this, " +
			"with boundary: client if they are a gateway's or a client's: sources: [{name: mine, boundary: server, metrics: {" + entry + "}}]")
	}
}
