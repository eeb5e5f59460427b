package source

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// ResponseModel is the attribute that names the model which answered.
const ResponseModel = "gen_ai.response.model"

var genAI = &Source{
	Name:           "gen_ai",
	marks:          []string{"gen_ai.operation.name"},
	modelNames:     []string{ResponseModel},
	readClientSpan: readGenAISpan,
}

func readGenAISpan(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool) {
	if span.Kind() != ptrace.SpanKindClient || f.hasLatency {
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
		serverCounted: true, succeeded: !f.showsFailure(span), proof: proofSometimesWritten,
	}
	c.readFinish(span, finishReasons, finishReason)
	id := textAt(span, "gen_ai.response.id")
	*r = Request{Observation: c.observe(), Client: true, ID: id}
	r.JoinID, _ = f.catalog.shareID(id, true)
	if numberAt(span, "gen_ai.request.choice.count").value > 1 { // The tokens are those of all choices.
		r.Values[policy.ClientTPOT] = judge.Value{Reason: judge.NotMeasured}
	}
	return true, true
}
