package source

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// llmD is the router of llm-d. Its spans are not read: they have no model, tokens or TTFT, and a stream that was left looks like a success.
var llmD = &Source{
	Name:     "llm_d",
	Gateway:  true,
	prefixes: []string{"llm_d_epp_"},
	Labels:   Labels{Variants: []string{"error_code", "streaming"}, EndingOf: failedIfLabelled("error_code")},
	metrics: []metricName{
		// An unstreamed answer's first byte is its last.
		{role: TTFT, name: "request_ttft_seconds", roleOf: func(labels pcommon.Map) (Role, bool) { return TTFT, textOf(labels, "streaming") != "false" }},
		{role: E2E, name: "request_duration_seconds"},
		{role: TPOT, name: "request_streaming_tpot_seconds"},
		{role: Rejected, name: "request_error", roleOf: roleOfLLMDError},
	},
}

// An engine's error is a response, and so among the durations. The router's own is in no other metric that is read.
func roleOfLLMDError(labels pcommon.Map) (Role, bool) {
	if strings.HasPrefix(textOf(labels, "error_code"), "ModelServer") {
		return Ended, true
	}
	return Rejected, true
}
