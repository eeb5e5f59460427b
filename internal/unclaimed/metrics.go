package unclaimed

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

var (
	metricGuesses = []guess{firstToken, perToken, {"itl", []string{"intertoken"}}}
	// mayBeOfTokens is a cheap test that spares most names the rest.
	mayBeOfTokens = []string{"token", "ttft", "tpot", "chunk", "TTFT", "Token"}
)

// Metrics warns of histograms of token latencies that no source has.
func (n *Notices) Metrics(metrics pmetric.Metrics) {
	found := map[string]string{}
	for _, resource := range metrics.ResourceMetrics().All() {
		scraped, isRead, unread := n.sources.NewScrape(resource), false, map[string]string{}
		for _, scope := range resource.ScopeMetrics().All() {
			for _, metric := range scope.Metrics().All() {
				name, key := latencyOf(metric)
				if key == "" {
					continue
				}
				isRead = isRead || n.sources.IsEngineMetric(name) || scraped.Metric(scope.Scope().Name(), metric) != nil
				if !isRead && unread[key] == "" {
					unread[key] = entryOf(name, metric.Unit())
				}
			}
		}
		// A system that is read may have further histograms, which are passed over on purpose.
		if !isRead {
			maps.Copy(found, unread)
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

// latencyOf returns a histogram's name, and its key in a sources entry; "" if it is no latency of tokens.
func latencyOf(metric pmetric.Metric) (name, key string) {
	// A scrape with no TYPE lines gives a histogram's buckets as a gauge.
	name, isBuckets := strings.CutSuffix(metric.Name(), "_bucket")
	if kind := metric.Type(); !isBuckets && kind != pmetric.MetricTypeHistogram && kind != pmetric.MetricTypeExponentialHistogram {
		return "", ""
	}
	if !slices.ContainsFunc(mayBeOfTokens, func(word string) bool { return strings.Contains(name, word) }) {
		return "", ""
	}
	squeezed := squeeze(selector.Clean(name))
	if i := slices.IndexFunc(metricGuesses, func(g guess) bool { return g.fits(squeezed) }); i >= 0 {
		return name, metricGuesses[i].key
	}
	return "", ""
}

func entryOf(name, ownUnit string) string {
	unit := unitOf(name)
	if unit == "UNIT" {
		unit = unitOf("_" + ownUnit)
	}
	return fmt.Sprintf("{name: %s, unit: %s}", scalar(name), unit)
}
