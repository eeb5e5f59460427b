package source

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

func init() {
	register(&Source{readClientSpan: readGenAISpan})
}

func readGenAISpan(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool) {
	// Stormlog's spans follow this convention too, and say more.
	if span.Kind() != ptrace.SpanKindClient || f.hasLatency || textAt(span, stormlogStatus) != "" {
		return false, false
	}
	switch textAt(span, "gen_ai.operation.name") {
	case "chat", "text_completion", "generate_content":
	default:
		return false, false
	}
	c := clientFields{
		ttft: numberAt(span, "gen_ai.response.time_to_first_chunk").times(1000), e2e: durationOf(span),
		input: f.inputTokens.or(f.promptTokens), output: f.outputTokens.or(f.completionTokens),
		serverCounted: true, succeeded: !f.showsFailure(span),
	}
	id := textAt(span, "gen_ai.response.id")
	*r = Request{Observation: c.observe(), Client: true, ID: id, JoinID: responseBase(id)}
	if numberAt(span, "gen_ai.request.choice.count").value > 1 { // The tokens are those of all choices.
		r.Values[policy.ClientTPOT] = judge.Value{Reason: judge.NotMeasured}
	}
	return true, true
}
