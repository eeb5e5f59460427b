package source

import "go.opentelemetry.io/collector/pdata/ptrace"

const traceloopRequestType = "llm.request.type"

// traceloop is OpenLLMetry. Its older spans have a request type in place of an operation name.
var traceloop = &Source{
	Name:           "traceloop",
	marks:          []string{traceloopRequestType, operationName},
	readClientSpan: readTraceloopSpan,
}

// A newer span with no chunk events has nothing but the convention, and is left to that reader.
func readTraceloopSpan(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool) {
	kind := textAt(span, traceloopRequestType)
	older := (kind == "chat" || kind == "completion") && span.Kind() == ptrace.SpanKindClient && !f.hasLatency
	firstChunk := untilEvent(span, "gen_ai.content.completion.chunk", "llm.content.completion.chunk")
	if !older && (!firstChunk.present || !f.isGenAICall(span)) {
		return false, false
	}
	c := f.genAIFields(span)
	// There is an event for each chunk, and a span that is full drops its oldest.
	if span.DroppedEventsCount() == 0 {
		c.ttft = c.ttft.or(firstChunk)
	}
	c.input = c.input.or(numberAt(span, "llm.usage.prompt_tokens"))
	c.output = c.output.or(numberAt(span, "llm.usage.completion_tokens"))
	c.readFinish(span, "gen_ai.completion.0.finish_reason", "llm.completions.0.finish_reason")
	f.setModel(textAt(span, "llm.request.model"))
	f.setGenAICall(span, &c, r)
	return true, true
}
