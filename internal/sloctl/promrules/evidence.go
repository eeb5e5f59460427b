package promrules

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	evidenceWindow  = "15m"
	evidenceSeconds = 15 * 60
	// The shares beyond which evidence counts as lost, and clients as driven away.
	maxUnknown, minCoverage, maxLost = 0.1, 0.9, 0.05
)

func (w *writer) alert(name, severity, hold, expr, summary string) {
	w.fast = append(w.fast, w.policyAlert(name, severity, hold, expr, summary))
}

// guarded compares a share, if its whole is enough requests.
func (w *writer) guarded(part, whole, comparison string, limit float64) string {
	return fmt.Sprintf("%s %s %s\nand %s * %d >= %d", share(part, whole), comparison, number(limit), whole, evidenceSeconds, w.MinRequests)
}

// alertOnEvidence covers the ways in which the burn alerts can stay silent through trouble.
func (w *writer) alertOnEvidence() {
	breached := fmt.Sprintf("sum by (%s) (%s)", w.by, w.series(metricName(metrics.QueueBreached)))
	// gglib has no counters, so its gauge is data too.
	data := fmt.Sprintf("%s > 0 or %s", w.rate(policyLabel, metrics.EngineRequests, evidenceWindow), breached)
	if w.hasRequests {
		data = w.rate(policyLabel, metrics.Requests, evidenceWindow) + " > 0"
		if w.gatewaysGiveResults() {
			data += " or " + w.rate(policyLabel, metrics.EngineRequests, evidenceWindow) + " > 0"
		}
	}
	if w.hasGateways {
		data += " or " + w.rate(policyLabel, metrics.Observations, evidenceWindow, clientCriteria) + " > 0"
	}
	w.alertOnUnknowns()
	w.alert("SLONoData", "ticket", "5m", "absent("+data+")",
		"nothing was counted for "+evidenceWindow+". Either there is no traffic, or its telemetry does not arrive.")
	overflow := is(overflowLabel, "true")
	w.alert("SLOGroupsOverflow", "ticket", "5m",
		fmt.Sprintf("%s > 0 or %s > 0", w.rate(policyLabel, metrics.Requests, evidenceWindow, overflow), w.rate(policyLabel, metrics.EngineRequests, evidenceWindow, overflow)),
		"there are more groups than cardinality_limit, so some share the overflow group, where one that fails can go unseen.")
	if w.hasOffered() {
		withSpans := w.rate(policyLabel, metrics.EngineRequests, evidenceWindow, ended)
		w.alert("SLOSpanCoverageLow", "ticket", "10m",
			w.guarded(fmt.Sprintf("%s or 0 * %s", w.rate(policyLabel, metrics.Requests, evidenceWindow), withSpans), withSpans, "<", minCoverage),
			"only {{ $value | humanizePercentage }} of the requests that the engines finished have a span.")
	}
	if !w.hasEngines && !w.hasGateways {
		return
	}
	lost := func(result tally.Result) string {
		return w.guarded(w.rate(w.by, metrics.EngineRequests, evidenceWindow, is(resultLabel, result)), w.rate(w.by, metrics.EngineRequests, evidenceWindow), ">", maxLost)
	}
	severity := "ticket"
	if w.PageOnAbandoned {
		severity = "page"
	}
	w.alert("SLORequestsAbandoned", severity, "2m", lost(tally.Abandoned), "clients gave up on {{ $value | humanizePercentage }} of requests. Stop buttons count too.")
	refused := "the engines refused"
	if w.gatewaysGiveResults() {
		refused = "the gateway refused, or could not serve,"
	}
	w.alert("SLORequestsRejected", "page", "2m", lost(tally.Rejected), refused+" {{ $value | humanizePercentage }} of requests.")
	if keys := w.policy.Keys(); keys.Has(policy.ServerQueue) || keys.Has(policy.ServerTTFT) {
		w.alert("SLOQueueBreached", "ticket", "5m", breached+" > 0", "requests keep waiting in gglib's queue past the limit.")
	}
}

func (w *writer) alertOnUnknowns() {
	const cutBucket = "of observations lie in the bucket that the limit cuts; move the limit to a bound."
	unjudged := "of requests cannot be judged; " + metricName(metrics.Unknowns) + " has the reason."
	spans := w.rate(w.by, metrics.Requests, evidenceWindow)
	inSpans := w.guarded(w.rate(w.by, metrics.Requests, evidenceWindow, is(outcomeLabel, judge.Unknown)), spans, ">", maxUnknown)
	inHistograms := func(criteria ...string) string {
		by := w.by + ", " + criterionLabel
		unknown := share(w.rate(by, metrics.Observations, evidenceWindow, append(criteria, criterionUnknown)...), w.rate(by, metrics.Observations, evidenceWindow, criteria...))
		return fmt.Sprintf("%s > %s\nand on (%s) %s * %d >= %d", unknown, number(maxUnknown), w.by, w.rate(w.by, metrics.EngineRequests, evidenceWindow), evidenceSeconds, w.MinRequests)
	}
	alert := func(expr, summary string) {
		w.alert("SLOEvidenceUnknown", "ticket", "10m", expr, "{{ $value | humanizePercentage }} "+summary)
	}
	switch {
	case w.hasRequests && w.hasGateways: // Where spans come, they judge what a bucket cannot.
		alert(fmt.Sprintf("(%s)\nor (%s\nunless on (%s) %s > 0)", inSpans, inHistograms(clientCriteria), w.by, spans),
			"{{ if $labels."+criterionLabel+" }}"+cutBucket+"{{ else }}"+unjudged+"{{ end }}")
	case w.hasRequests:
		alert(inSpans, unjudged)
	case w.hasEngines || w.hasGateways:
		alert(inHistograms(), cutBucket)
	}
}
