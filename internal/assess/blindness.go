package assess

import "github.com/otelcol-slo/otelcol-slo/internal/tally"

const unseen = ", so hung engines and clients that leave cannot be seen. "

var blindnessNotices = map[tally.Blindness]string{
	tally.OnlySpans: "Only spans or log records are arriving" + unseen +
		"Scrape each engine's /metrics into a metrics pipeline that has this component.",
	tally.NoTargets: "No engine is found: there is nothing to scrape" + unseen +
		"Either discovery is forbidden, or it selects no pod for this Collector. On Kubernetes, run " +
		"`kubectl auth can-i list pods -n ENGINE_NAMESPACE --as system:serviceaccount:COLLECTOR_NAMESPACE:SERVICE_ACCOUNT`. " +
		"If it says no, let that account list and watch pods. " +
		"If it says yes, check the selector with `kubectl get pods -n ENGINE_NAMESPACE -l SELECTOR`, and then the port.",
	tally.TargetsFail: "No engine is found: there are targets, but every scrape fails" + unseen +
		"Check that the engines have started, that the port is the one with /metrics, and that no network policy is in the way.",
	tally.TargetsAreNoEngines: "No engine is found: targets answer, but with no engine's metrics" + unseen +
		"Check the selector, the port and metric_relabel_configs, and that the engine's metrics are on " +
		"(vLLM without --disable-log-stats, SGLang with --enable-metrics).",
}

// BlindnessNotice gives the cause and the fix. It is empty for a Collector that is not blind.
func BlindnessNotice(b tally.Blindness) string { return blindnessNotices[b] }

// WithBlindness keeps a Collector that is meant to scrape, and sees no engine, from being OK.
func WithBlindness(state State, reason string, b tally.Blindness) (State, string) {
	if state == OK && b > tally.OnlySpans {
		return AtRisk, "no engine is found, so the figures leave out requests that never finish"
	}
	return state, reason
}
