package promrules

import (
	"fmt"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// engines counts the engines of the whole fleet that have one of the states.
func engines(by string, states ...tally.Health) string {
	return fmt.Sprintf("sum by (%s) (%s)", by, engineSeries(states...))
}

func engineSeries(states ...tally.Health) string {
	return fmt.Sprintf("%s{%s}", metricName(metrics.Engines), is(healthLabel, states...))
}

// healthAlerts belong to no policy. A series has only the labels of its own component's dimensions,
// so one rule by the labels of all components keeps the groups of each.
func (o Options) healthAlerts(labels []string) []rule {
	by := strings.Join(labels, ", ")
	var where strings.Builder
	for _, label := range labels {
		fmt.Fprintf(&where, "{{ with $labels.%s }} [%[1]s={{ . }}]{{ end }}", label)
	}
	serving, unserving := engines(by, tally.Serving), engines(by, tally.Stalled, tally.Down)
	// One failed scrape of an engine can be one sample, which outlasts the hold if Prometheus scrapes seldom.
	seenBefore := fmt.Sprintf("sum by (%s) (sum_over_time(%s[%s])) > %s", by, engineSeries(tally.Stalled, tally.Down), twoSlowScrapes, unserving)
	return []rule{
		o.newAlert("SLOOutage", "page", "15s", fmt.Sprintf("%s > 0\nand %s\nunless %s > 0", unserving, seenBefore, serving),
			"No engine serves"+where.String()+": {{ $value }} stalled or down."),
		o.newAlert("SLOEngineStalled", "page", "15s", engines(by, tally.Stalled)+" > 0",
			"Engines hold requests and produce no tokens"+where.String()+": {{ $value }} stalled."),
		o.newAlert("SLOEngineDown", "ticket", "2m", fmt.Sprintf("%s > 0\nand %s > 0", engines(by, tally.Down), serving),
			"Engines do not answer scrapes, while others serve"+where.String()+": {{ $value }} down."),
	}
}

// outageShare is the share of the figures' window in which no engine served, for the policy's groups that had such a time.
// Each Collector counts the outages of its own engines, so where a group has several, only the sum of their gauges can tell.
func (w *writer) outageShare() string {
	counted := fmt.Sprintf("rate(%s[%s])", metricName(metrics.Outage), figureWindow)
	ofFleet := fmt.Sprintf("avg_over_time((%s == bool 0)[%s:15s])", engines(w.dimensions, tally.Serving), figureWindow)
	outage := fmt.Sprintf("(%s and count by (%s) (%s) > 1) or min by (%[2]s) (%[3]s)", ofFleet, w.dimensions, counted)
	return fmt.Sprintf("(group by (%s) (%s) * on (%s) group_left () (%s) > 0)", w.by, w.series(metricName(metrics.EngineRequests)), w.dimensions, outage)
}
