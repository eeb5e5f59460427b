package source

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

var sglang = &Source{
	Name:           "sglang",
	marks:          []string{"rid", "module"},
	modelNames:     []string{"model_name"},
	Labels:         Labels{Reason: "finished_reason", Variants: []string{"stream", "is_streaming"}},
	refineSpan:     refineSGLangSpan,
	TokensAtFinish: true,
	RunningLingers: 45 * time.Second, // Older releases refresh it every 30 s when idle.
	// An abort of a running request is observed as a finish, and one of a queued request is not.
	AbortsMayBeFinished: true,
	prefixes:            []string{"sglang:"},
	metrics: []metricName{
		{role: TTFT, name: "time_to_first_token_seconds"},
		{role: E2E, name: "e2e_request_latency_seconds"},
		{role: Queue, name: "queue_time_seconds"},
		{role: TPOT, name: "request_time_per_output_token_seconds"},
		{role: ITL, name: "inter_token_latency_seconds"},
		{role: ITL, name: "time_per_output_token_seconds"}, // The older name. Observed for each output, not each request.
		{role: Aborted, name: "num_aborted_requests"},
		{role: PromptTokens, name: "prompt_tokens"},
		{role: GeneratedTokens, name: "generation_tokens"},
		{role: Running, name: "num_running_reqs", roleOf: ofAllPriorities(Running)},
		{role: Waiting, name: "num_queue_reqs", roleOf: ofAllPriorities(Waiting)},
		{role: KVUsage, name: "token_usage"},
	},
}

// ofAllPriorities reads a load gauge's total. With priority scheduling, each priority's share stands beside it.
func ofAllPriorities(role Role) func(pcommon.Map) (Role, bool) {
	return func(labels pcommon.Map) (Role, bool) {
		_, err := strconv.Atoi(textOf(labels, "priority"))
		return role, err != nil
	}
}

// isHealthProbe knows a probe by its id, which TokenSpeed's server forms in the same way.
func isHealthProbe(id string) bool { return strings.HasPrefix(id, "HEALTH_CHECK") }

func refineSGLangSpan(span ptrace.Span, f *spanFields, r *Request) (counts bool) {
	rid := textAt(span, "rid")
	if rid == "" && !strings.HasPrefix(textAt(span, "module"), "sglang") {
		return true
	}
	if isHealthProbe(rid) || (f.hasRequestID && isHealthProbe(f.requestID.Str())) {
		return false
	}
	r.ID, r.JoinID = cmp.Or(r.ID, rid), cmp.Or(r.JoinID, rid)
	// Its prefill time includes the queue.
	if p := &r.Phases; p.Queue == judge.NoPhase {
		p.QueueAndPrefill, p.Prefill = p.Prefill, judge.NoPhase
	} else if p.Prefill != judge.NoPhase {
		p.Prefill = max(0, p.Prefill-p.Queue)
	}
	f.applyFinish(span, strings.HasPrefix(strings.ToLower(span.Name()), "prefill"), r)
	switch {
	case f.finish == finishUnknown && !f.promptTokens.or(f.inputTokens).or(f.completionTokens).or(f.outputTokens).present:
		// It was refused, or aborted in the queue: only an answer brings a finish reason and token counts.
		r.Success = judge.Failed
	case r.OutputTokens > 1 && cameAtOnce(span, f, r.OutputTokens):
		late := judge.Value{Reason: judge.Contradicted}
		r.Values[policy.ServerTTFT], r.Values[policy.ServerTPOT], r.Phases = late, late, judge.NoPhases
	}
	return true
}

// cameAtOnce reports whether the tokens followed the first faster than any model decodes. The server hears
// of an unstreamed request only at every 50th token and at its end, and takes that for the first token.
func cameAtOnce(span ptrace.Span, f *spanFields, tokens float64) bool {
	const fastestStepMS, fastestTokenMS = 1, 0.1
	e2e := f.e2e.times(1000).or(durationOf(span).nonZero())
	decode := f.decode.times(1000).or(e2e.plus(f.ttft.times(-1000)))
	return decode.present && decode.value > -fastestStepMS && decode.value < max(fastestStepMS, fastestTokenMS*(tokens-1))
}
