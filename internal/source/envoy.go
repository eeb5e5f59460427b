package source

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

const envoyScope = "envoyproxy/ai-gateway"

// envoyAIGateway has the names of the GenAI conventions, as OTLP and as Prometheus spell them.
var envoyAIGateway = &Source{
	Name:           "envoy_ai_gateway",
	Gateway:        true,
	marks:          []string{openInferenceKind},
	readClientSpan: readEnvoySpan,
	Labels: Labels{
		Model: "gen_ai_request_model",
		// The model that answered is not known for a request that failed.
		Variants: []string{"error.type", "error_type", ResponseModel, "gen_ai_response_model"},
		EndingOf: failedIfLabelled("error.type", "error_type"),
		owns:     isEnvoys,
	},
	metrics: []metricName{
		{role: TTFT, name: "gen_ai.server.time_to_first_token"},
		{role: TTFT, name: "gen_ai_server_time_to_first_token_seconds"},
		{role: TTFT, name: "gen_ai_server_time_to_first_token"},
		{role: E2E, name: "gen_ai.server.request.duration"},
		{role: E2E, name: "gen_ai_server_request_duration_seconds"},
		{role: E2E, name: "gen_ai_server_request_duration"},
		{role: TPOT, name: "gen_ai.server.time_per_output_token"},
		{role: TPOT, name: "gen_ai_server_time_per_output_token_seconds"},
		{role: TPOT, name: "gen_ai_server_time_per_output_token"},
	},
}

// Client libraries and engines use these names too. Where the scope was lost on the way, a label of the gateway's own identifies it.
func isEnvoys(scope string, labels pcommon.Map) bool {
	return scope == envoyScope || textOf(labels, "otel_scope_name") == envoyScope ||
		textOf(labels, "gen_ai.original.model") != "" || textOf(labels, "gen_ai_original_model") != ""
}

// readEnvoySpan is for its default spans, which borrow OpenInference's attributes. Those in the GenAI convention need no reader of their own.
// The event of the first token is added as the span ends, so there is no TTFT.
func readEnvoySpan(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool) {
	if f.scopeName() != envoyScope {
		return false, false
	}
	if textAt(span, openInferenceKind) != "LLM" {
		return true, false
	}
	c := clientFields{
		e2e: durationOf(span), input: numberAt(span, "llm.token_count.prompt"), output: numberAt(span, "llm.token_count.completion"),
		serverCounted: true, succeeded: !f.showsFailure(span), proof: proofSometimesWritten,
	}
	*r = Request{Observation: c.observe(), Client: true}
	f.setModel(textAt(span, "llm.model_name"))
	return true, true
}
