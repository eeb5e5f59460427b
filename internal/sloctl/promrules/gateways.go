package promrules

import (
	"fmt"
	"time"

	"github.com/prometheus/common/model"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
)

// gatewaysGiveResults tells that slo.engine.requests holds a gateway's counts. Those include the requests that met an outage.
func (w *writer) gatewaysGiveResults() bool { return w.hasGateways && !w.policy.HasServerCriteria() }

// orGateways takes the worse of what client spans and a gateway's metrics show. Either may be absent, and they may be of the same requests.
func (w *writer) orGateways(spans misses, window, criteria string, target float64) misses {
	if !w.hasGateways {
		return spans
	}
	gateways := w.missesAtGateways(window, criteria)
	// The alerts' guards see the greater count, so the side with fewer requests must pass them here.
	trusted := func(side, other misses) string {
		count := fmt.Sprintf("(%s) * %.0f", side.requests, secondsOf(window))
		enough := fmt.Sprintf("%s >= %d", count, w.MinRequests)
		if w.excusesOneMiss(target) {
			enough += fmt.Sprintf(" and (%s) * %s > %v", side.share, count, oneMiss)
		}
		return fmt.Sprintf("(%s) unless ((%s) < (%s) unless (%s))", side.share, side.requests, other.requests, enough)
	}
	return misses{maxOf(w.by, trusted(spans, gateways), trusted(gateways, spans)), maxOf(w.by, spans.requests, gateways.requests)}
}

func (w *writer) missesAtGateways(window, criteria string) misses {
	if w.gatewaysGiveResults() {
		return w.missesInHistograms(window, criteria)
	}
	most := func(matchers ...string) string {
		return fmt.Sprintf("max by (%s) (%s)", w.by, w.rate(w.by+", "+criterionLabel, metrics.Observations, window, matchers...))
	}
	return misses{share(most(criteria, criterionFailed), most(criteria)), most(criteria)}
}

// secondsOf is for this package's windows, which no input can change.
func secondsOf(window string) float64 {
	length, err := model.ParseDuration(window)
	if err != nil {
		panic(err)
	}
	return time.Duration(length).Seconds()
}
