package source

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
)

var sglang = &Source{
	Name:           "sglang",
	marks:          []string{"rid", "module"},
	modelNames:     []string{"model_name"},
	Labels:         Labels{Reason: "finished_reason", Variants: []string{"stream", "is_streaming"}},
	refineSpan:     refineSGLangSpan,
	TokensAtFinish: true,
	prefixes:       []string{"sglang:"},
	metrics: []metricName{
		{role: TTFT, name: "time_to_first_token_seconds"},
		{role: E2E, name: "e2e_request_latency_seconds"},
		{role: Queue, name: "queue_time_seconds"},
		{role: TPOT, name: "request_time_per_output_token_seconds"},
		{role: ITL, name: "inter_token_latency_seconds"},
		{role: PromptTokens, name: "prompt_tokens"},
		{role: GeneratedTokens, name: "generation_tokens"},
		{role: Running, name: "num_running_reqs"},
		{role: Waiting, name: "num_queue_reqs"},
	},
}

func refineSGLangSpan(span ptrace.Span, f *spanFields, r *Request) {
	rid := textAt(span, "rid")
	if rid == "" && !strings.HasPrefix(textAt(span, "module"), "sglang") {
		return
	}
	r.ID, r.JoinID = cmp.Or(r.ID, rid), cmp.Or(r.JoinID, rid)
	// Its prefill time includes the queue.
	if p := &r.Phases; p.Queue == judge.NoPhase {
		p.QueueAndPrefill, p.Prefill = p.Prefill, judge.NoPhase
	} else if p.Prefill != judge.NoPhase {
		p.Prefill = max(0, p.Prefill-p.Queue)
	}
	f.applyFinish(span, strings.HasPrefix(strings.ToLower(span.Name()), "prefill"), r)
}
