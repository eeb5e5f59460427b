package source

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// ResponseModel is the attribute that names the model which answered.
const ResponseModel = "gen_ai.response.model"

const (
	operationName = "gen_ai.operation.name"
	responseID    = "gen_ai.response.id"
	// otelJSScope is the one OpenTelemetry instrumentation that was seen to write a finish reason on every completed call.
	otelJSScope = "@opentelemetry/instrumentation-openai"
)

var genAI = &Source{
	Name:           "gen_ai",
	marks:          []string{operationName},
	modelNames:     []string{ResponseModel},
	readClientSpan: readGenAISpan,
}

func readGenAISpan(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool) {
	if !f.isGenAICall(span) {
		return false, false
	}
	c := f.genAIFields(span)
	if f.scopeName() == otelJSScope {
		c.proof = proofAlwaysWritten
	}
	f.setGenAICall(span, &c, r)
	return true, true
}

// isGenAICall reports whether the span is a call to a model, by the convention. Google's libraries make theirs INTERNAL.
func (f *spanFields) isGenAICall(span ptrace.Span) bool {
	if f.hasLatency {
		return false
	}
	switch textAt(span, operationName) {
	case "chat", "text_completion":
		return span.Kind() == ptrace.SpanKindClient
	case "generate_content":
		return span.Kind() == ptrace.SpanKindClient || span.Kind() == ptrace.SpanKindInternal
	default:
		return false
	}
}

// genAIFields reads what the convention defines, for a library's reader to add to.
func (f *spanFields) genAIFields(span ptrace.Span) clientFields {
	c := clientFields{
		ttft: numberAt(span, "gen_ai.response.time_to_first_chunk").times(1000), e2e: durationOf(span),
		input: f.inputTokens.or(f.promptTokens), output: f.outputTokens.or(f.completionTokens),
		serverCounted: true, succeeded: !f.showsFailure(span), proof: proofSometimesWritten,
	}
	c.readFinish(span, finishReasons, finishReason)
	return c
}

func (f *spanFields) setGenAICall(span ptrace.Span, c *clientFields, r *Request) {
	f.setCall(c, textAt(span, responseID), r)
	if numberAt(span, "gen_ai.request.choice.count").value > 1 { // The tokens are those of all choices.
		r.Values[policy.ClientTPOT] = judge.Value{Reason: judge.NotMeasured}
	}
}
