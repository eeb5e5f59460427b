package source

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

const (
	vercelScope     = "gen_ai"
	vercelTTFT      = "gen_ai.client.operation.time_to_first_chunk"
	vercelOperation = "ai.operationId"
)

// vercel is the Vercel AI SDK. It ends the span of a stream that was cut off with no error, and with no finish reason.
var vercel = &Source{
	Name:           "vercel",
	marks:          []string{operationName, vercelOperation},
	readClientSpan: readVercelSpan,
}

func readVercelSpan(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool) {
	if operation := textAt(span, vercelOperation); operation != "" {
		return readLegacyVercelSpan(span, operation, f, r)
	}
	ttft := numberAt(span, vercelTTFT)
	if f.scopeName() != vercelScope && !ttft.present {
		return false, false
	}
	if !f.isGenAICall(span) { // The spans around a call are known, and are no requests.
		operation := textAt(span, operationName)
		return operation == "invoke_agent" || operation == "agent_step", false
	}
	c := f.genAIFields(span)
	c.ttft, c.proof = c.ttft.or(ttft.times(1000)), proofAlwaysWritten
	f.setGenAICall(span, &c, r)
	return true, true
}

// Only the inner spans are calls: ai.streamText, for one, covers every step and retry.
// The event ai.stream.firstChunk is added late, and is no TTFT.
func readLegacyVercelSpan(span ptrace.Span, operation string, f *spanFields, r *Request) (claimed, counts bool) {
	if !strings.HasSuffix(operation, ".doStream") && !strings.HasSuffix(operation, ".doGenerate") {
		return true, false
	}
	c := f.genAIFields(span)
	c.proof = proofAlwaysWritten
	c.ttft = numberAt(span, "ai.response.msToFirstChunk").or(numberAt(span, "ai.stream.msToFirstChunk"))
	c.input = c.input.or(numberAt(span, "ai.usage.inputTokens")).or(numberAt(span, "ai.usage.promptTokens"))
	c.output = c.output.or(numberAt(span, "ai.usage.outputTokens")).or(numberAt(span, "ai.usage.completionTokens"))
	c.readFinish(span, "ai.response.finishReason", "ai.finishReason")
	f.setModel(textAt(span, "ai.model.id"))
	f.setCall(&c, cmp.Or(textAt(span, responseID), textAt(span, "ai.response.id")), r)
	return true, true
}
