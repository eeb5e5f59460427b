package source

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

const tensorRTTransfer = "gen_ai.latency.kv_cache_transfer_time"

var tensorRT = &Source{
	Name:           "tensorrt_llm",
	marks:          []string{tensorRTTransfer, finishReasons, finishReason},
	modelNames:     []string{"model_name"},
	Labels:         Labels{Reason: "finished_reason", Variants: []string{"http_code"}},
	refineSpan:     refineTensorRTSpan,
	TokensAtFinish: true,
	LoadAtFinish:   true,
	prefixes:       []string{"trtllm_"},
	metrics: []metricName{
		{role: TTFT, name: "time_to_first_token_seconds"},
		{role: E2E, name: "e2e_request_latency_seconds"},
		{role: Queue, name: "request_queue_time_seconds"},
		{role: TPOT, name: "time_per_output_token_seconds"}, // For each request here, unlike elsewhere.
		{role: Success, name: "request_success"},
		{role: Rejected, name: "request_error", roleOf: unlessCallersError}, // HTTP errors. As failures, they would be expected to have spans.
		{role: PromptTokens, name: "prompt_tokens"},
		{role: GeneratedTokens, name: "generation_tokens"},
		{role: Running, name: "num_requests_running"},
		{role: Waiting, name: "num_requests_waiting"},
		{role: KVUsage, name: "kv_cache_utilization"},
	},
}

// unlessCallersError leaves out a 4xx, such as that of a malformed body. A 429 is the server's doing.
func unlessCallersError(labels pcommon.Map) (Role, bool) {
	code := textOf(labels, "http_code")
	return Rejected, !strings.HasPrefix(code, "4") || code == "429"
}

// Older releases have the same metrics with no prefix. The label engine_type tells them from NIM's, and from any other program's.
var unprefixedTensorRT = &Source{
	Name:           "tensorrt_llm_unprefixed",
	TokensAtFinish: true,
	LoadAtFinish:   true,
	metrics:        tensorRT.metrics,
	Labels: Labels{Reason: tensorRT.Labels.Reason, Variants: tensorRT.Labels.Variants, owns: func(_ string, labels pcommon.Map) bool {
		return textOf(labels, "engine_type") != "" && textOf(labels, "model_name") != ""
	}},
}

// Its span has vLLM's name, but an integer request id. Its -1 for "unknown" is refused like any negative number.
func refineTensorRTSpan(span ptrace.Span, f *spanFields, r *Request) (counts bool) {
	transfer := numberAt(span, tensorRTTransfer)
	if !transfer.present && (!f.hasRequestID || f.requestID.Type() != pcommon.ValueTypeInt) {
		return true
	}
	r.Phases.Transfer = transfer.phase()
	r.JoinID, r.OtherJoinID = "", "" // The id is the engine's own counter, which no client knows.
	f.applyFinish(span, f.finish == finishPending, r)
	r.DropContradicted()
	return true
}
