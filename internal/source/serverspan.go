package source

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

var blankServer = judge.Blank(judge.ClientBoundary, judge.NotMeasured)

// readServerSpan reads the gen_ai.latency.* attributes, as vLLM defined them.
func readServerSpan(span ptrace.Span, f *spanFields, request *Request) {
	request.Client = false
	o := &request.Observation
	*o = blankServer
	ttft, e2e, queue := f.ttft.seconds(judge.MissingTTFT), f.e2e.seconds(judge.MissingE2E), f.queue.seconds(judge.MissingQueue)
	o.Values[policy.ServerTTFT], o.Values[policy.ServerE2E], o.Values[policy.ServerQueue] = ttft, e2e, queue
	o.Phases.Queue, o.Phases.Prefill, o.Phases.Decode = queue.AsPhase(), f.prefill.phase(), f.decode.phase()

	o.InputTokens, _ = f.promptTokens.or(f.inputTokens).tokens()
	o.OutputTokens, o.HasOutputTokens = f.completionTokens.or(f.outputTokens).tokens()

	tpot := &o.Values[policy.ServerTPOT]
	switch {
	case !o.HasOutputTokens:
		tpot.Reason = judge.MissingOutputTokens
	case f.sequences.value > 1:
		// Tokens summed over parallel sequences would make decoding look faster than it was.
		tpot.Reason = judge.NotMeasured
	case f.decode.present:
		*tpot = f.decode.seconds(judge.NotMeasured).PerOutputToken(o.OutputTokens)
	default:
		*tpot = judge.TPOT(ttft, e2e, o.OutputTokens)
	}

	// An engine-side abort looks like a success, but for its lack of output.
	if f.showsFailure(span) || (f.isGeneration && o.HasOutputTokens && o.OutputTokens == 0) {
		o.Success = judge.Failed
	}
}

// applyFinish is for engines whose finish reason is true to what happened. The
// prefill leg of a split request has no output yet, and proves nothing either way.
func (f *spanFields) applyFinish(span ptrace.Span, prefillOnly bool, r *Request) {
	switch {
	case f.showsFailure(span):
	case prefillOnly:
		r.Success = judge.Unverified
	case f.finish == finishNormal && r.Success != judge.Failed:
		r.Success = judge.Succeeded
	}
}

// countTokens sets the token counts of a server observation that has its TTFT and e2e, and derives its TPOT.
func countTokens(o *judge.Observation, input, output number) {
	o.InputTokens, _ = input.tokens()
	if o.OutputTokens, o.HasOutputTokens = output.tokens(); o.HasOutputTokens {
		o.Values[policy.ServerTPOT] = judge.TPOT(o.Values[policy.ServerTTFT], o.Values[policy.ServerE2E], o.OutputTokens)
	}
}

// serverObservation returns an observation of an engine's three latencies.
func serverObservation(ttft, e2e, queue judge.Value) judge.Observation {
	o := blankServer
	o.Values[policy.ServerTTFT], o.Values[policy.ServerE2E], o.Values[policy.ServerQueue] = ttft, e2e, queue
	o.Phases.Queue = queue.AsPhase()
	return o
}
