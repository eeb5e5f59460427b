package source

import (
	"go.opentelemetry.io/collector/pdata/ptrace"
)

var liteLLM = &Source{
	Name:           "litellm",
	Gateway:        true,
	marks:          []string{liteLLMCallType},
	readClientSpan: readLiteLLMSpan,
	Labels: Labels{
		// The failures have no other name for the model.
		Model: "requested_model",
		Variants: []string{
			"model", "model_id", "route", "stream", "exception_status", "exception_class",
			"user", "user_email", "end_user", "client_ip", "user_agent",
		},
	},
	prefixes: []string{"litellm_"},
	// deployment_latency_per_output_token is no TPOT: for a stream, it is TTFT over the tokens.
	metrics: []metricName{
		{role: TTFT, name: "llm_api_time_to_first_token_metric"},
		{role: E2E, name: "request_total_latency_metric"},
		// The histograms have only successes. A call is counted here once, after its retries.
		// A 4xx counts too, since a provider's key that has expired gives one.
		{role: Rejected, name: "proxy_failed_requests_metric"},
	},
}

const liteLLMCallType = "llm.request.type"

// readLiteLLMSpan counts the proxy's own span. Its internal spans repeat the attributes, for each attempt and sometimes twice.
func readLiteLLMSpan(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool) {
	if name := span.Name(); name != "Received Proxy Server Request" {
		return name == "litellm_request" || (f.scopeName() == "litellm" && span.Kind() == ptrace.SpanKindInternal), false
	}
	switch textAt(span, liteLLMCallType) {
	case "acompletion", "completion", "atext_completion", "text_completion", "aresponses", "responses",
		"anthropic_messages", "agenerate_content", "agenerate_content_stream":
	default:
		return true, false
	}
	c := clientFields{
		e2e: durationOf(span), input: f.inputTokens.or(f.promptTokens), output: f.outputTokens.or(f.completionTokens),
		serverCounted: true, succeeded: !f.showsFailure(span), proof: proofSometimesWritten,
	}
	c.readFinish(span, finishReasons)
	id := textAt(span, responseID)
	*r = Request{Observation: c.observe(), Client: true, ID: id}
	r.JoinID, _ = f.catalog.shareID(id, true)
	return true, true
}
