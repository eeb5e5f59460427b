package status

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
)

// advice says what has arrived, and what to check if that gives a policy no figures.
func advice(r Received, cfg *config.Config) (lines []string) {
	add := func(holds bool, format string, count int64) {
		if holds {
			lines = append(lines, fmt.Sprintf(format, count))
		}
	}
	if r.Judged+r.Unmatched+r.Ignored+r.Duplicate == 0 {
		lines = append(lines, "No span or log record has arrived. If you use tracing, check that the engine sends spans to this Collector "+
			"(for vLLM, --otlp-traces-endpoint), and that this component is in the traces pipeline.")
	}
	add(r.Ignored > 0 && r.Judged == 0, "Spans and log records that are not requests for these policies: %d. "+
		"The Collector's log names those that look like LLM traffic, and says how to have them read.", r.Ignored)
	add(r.Unmatched > 0, "Requests that matched no policy: %d. Check match and conditions; the Collector's log shows the values that it saw.", r.Unmatched)
	add(r.Late > 0, "Requests that arrived more than lateness after their end: %d. One that ended before the window is not in it. "+
		"Check the sender's clock and its export delay.", r.Late)
	add(r.Judged > 0, "Requests judged: %d. A policy with no data had none in its window, which ends "+cfg.Lateness.String()+
		" ago. Check that traffic still comes.", r.Judged)
	switch {
	case r.MetricBatches == 0:
		lines = append(lines, "No metrics have arrived, so clients that leave and dead engines cannot be seen. "+
			"Scrape the engine's /metrics page into a metrics pipeline that has this component.")
	case r.EnginePoints > 0:
		add(true, "Data points of engines: %d. The first scrape is only a baseline, and an idle engine gives no figures.", r.EnginePoints)
	case r.UnmatchedEnginePoints > 0:
		add(true, "Data points of engines that matched no policy: %d. Check match; a policy with conditions takes no engine metrics.", r.UnmatchedEnginePoints)
	default:
		add(true, "Batches of metrics: %d, with no engine's among them so far. Check the address that is scraped, and that the engine is up.", r.MetricBatches)
	}
	return lines
}
