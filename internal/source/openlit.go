package source

import "go.opentelemetry.io/collector/pdata/ptrace"

const openLITTTFT = "gen_ai.server.time_to_first_token"

// openLIT puts a server's metric names on its client spans.
var openLIT = &Source{
	Name:           "openlit",
	marks:          []string{openLITTTFT},
	readClientSpan: readOpenLITSpan,
}

func readOpenLITSpan(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool) {
	if !f.isGenAICall(span) {
		return false, false
	}
	c := f.genAIFields(span)
	// For an unstreamed call the attribute holds e2e, and for a stream with no chunk 0.
	if textAt(span, "gen_ai.request.stream") == "true" || textAt(span, "gen_ai.request.is_stream") == "true" {
		c.ttft = c.ttft.or(numberAt(span, openLITTTFT).nonZero().times(1000))
		c.serverCounted = false // The span does not say whether it estimated a stream's tokens.
	}
	f.setGenAICall(span, &c, r)
	return true, true
}
