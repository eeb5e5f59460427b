package sloprocessor

import (
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const (
	userTTFT     = "flush_interval: 1s\npolicies: [{name: user, criteria: {client.ttft: 500ms}}]\n"
	userE2E      = "flush_interval: 1s\npolicies: [{name: user, criteria: {client.e2e: 1m}}]\n"
	callsMet     = "slo.requests slo.outcome=met"
	callsMissed  = "slo.requests slo.outcome=missed"
	firstChunkAt = "gen_ai.response.time_to_first_chunk"
)

func TestRecordedLibrariesLive(t *testing.T) {
	for name, want := range map[string][3]float64{
		"otel": {12, 8, 4}, "openinference": {12, 8, 3}, "traceloop": {9, 9, 0}, "vercel": {13, 8, 5}, "vercel-legacy": {13, 8, 5}, "stalled-engine": {20, 0, 20},
	} {
		run(t, userE2E, func(r *rig) {
			for range 2 {
				r.send(fixture.Batches(t, "clients/"+name)...)
				r.settle()
			}
			r.expect(figures{"slo.requests gen_ai.request.model=sim-model-a slo.outcome=met": want[1], "slo.requests": want[0], callsMissed: want[2]})
		})
	}
}

// librarySpan is a completed call within one trace. Its times are in seconds, and a parent of 0 is none.
func librarySpan(scope string, id, parent byte, from, to int, more attrs) ptrace.Traces {
	traces := fixture.Spans(1, attrs{"gen_ai.operation.name": "chat", "gen_ai.usage.output_tokens": 9}.With(more))
	traces.ResourceSpans().At(0).ScopeSpans().At(0).Scope().SetName(scope)
	span := fixture.First(traces)
	span.SetKind(ptrace.SpanKindClient)
	span.SetTraceID(pcommon.TraceID{1})
	span.SetSpanID(pcommon.SpanID{id})
	span.SetParentSpanID(pcommon.SpanID{parent})
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(time.Unix(int64(9e8+from), 0)))
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(time.Unix(int64(9e8+to), 0)))
	return traces
}

func TestNestedSpansCountOnceInEitherOrder(t *testing.T) {
	fast, failed, id := attrs{firstChunkAt: 0.1}, attrs{"error.type": "500"}, attrs{"gen_ai.response.id": "a"}
	outer := func(more attrs) ptrace.Traces { return librarySpan("framework", 1, 0, 0, 9, more) }
	for name, c := range map[string]struct {
		spans          []ptrace.Traces
		all, met, miss float64
	}{
		"the outer has TTFT":   {[]ptrace.Traces{outer(fast), librarySpan("openai", 2, 1, 1, 8, nil)}, 1, 1, 0},
		"the inner has TTFT":   {[]ptrace.Traces{outer(nil), librarySpan("openai", 2, 1, 1, 8, fast)}, 1, 1, 0},
		"one shows a failure":  {[]ptrace.Traces{outer(failed), librarySpan("openai", 2, 1, 1, 8, fast)}, 1, 0, 1},
		"three layers":         {[]ptrace.Traces{outer(nil), librarySpan("openai", 3, 2, 2, 7, fast), librarySpan("middle", 2, 1, 1, 8, nil)}, 1, 1, 0},
		"a retry":              {[]ptrace.Traces{outer(fast), librarySpan("openai", 2, 1, 0, 1, failed), librarySpan("openai", 3, 1, 2, 9, fast)}, 2, 1, 1},
		"a last step fails":    {[]ptrace.Traces{outer(failed), librarySpan("openai", 2, 1, 0, 1, fast), librarySpan("openai", 3, 1, 2, 9, failed)}, 2, 1, 1},
		"a span in between":    {[]ptrace.Traces{outer(fast), librarySpan("openai", 3, 2, 1, 9, nil)}, 1, 1, 0},
		"one response id":      {[]ptrace.Traces{outer(fast.With(id)), librarySpan("openai", 3, 2, 1, 8, id)}, 1, 1, 0},
		"calls side by side":   {[]ptrace.Traces{librarySpan("openai", 2, 1, 0, 9, fast), librarySpan("openai", 3, 1, 0, 9, fast)}, 2, 2, 0},
		"two providers' calls": {[]ptrace.Traces{librarySpan("openai", 2, 1, 0, 9, fast), librarySpan("anthropic", 3, 1, 0, 9, fast.With(attrs{"gen_ai.request.model": "b"}))}, 2, 2, 0},
		"another process":      {[]ptrace.Traces{outer(fast), fixture.From(attrs{"service.name": "proxy"}, librarySpan("openai", 2, 1, 1, 9, fast))}, 2, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				slices.Reverse(c.spans)
				run(t, userTTFT, func(r *rig) {
					r.send(slices.Concat(c.spans, c.spans)...)
					r.settle()
					r.expect(figures{"slo.requests": c.all, callsMet: c.met, callsMissed: c.miss})
				})
			}
		})
	}
}

func TestAStragglerOfACountedCallIsNotCounted(t *testing.T) {
	spans := []ptrace.Traces{librarySpan("framework", 1, 0, 0, 9, nil), librarySpan("openai", 2, 1, 1, 8, nil)}
	for range 2 {
		slices.Reverse(spans)
		run(t, userE2E, func(r *rig) {
			for _, span := range spans {
				r.send(span)
				r.wait(5 * time.Second)
				r.expect(figures{"slo.requests": 1})
			}
		})
	}
}

func TestANestedCallFindsTheServerSpanOfItsInnerSpan(t *testing.T) {
	engine := server("other", 0.1)
	fixture.First(engine).SetTraceID(pcommon.TraceID{1})
	fixture.First(engine).SetParentSpanID(pcommon.SpanID{2})
	run(t, both, func(r *rig) {
		r.send(engine, librarySpan("openai", 2, 1, 1, 8, nil), librarySpan("framework", 1, 0, 0, 9, attrs{firstChunkAt: 0.2}))
		r.settle()
		r.expect(figures{"slo.requests": 1, callsMet: 1})
	})
}

func TestTooManyWaitingCallsAreCountedEarly(t *testing.T) {
	run(t, userE2E+"join: {max_pending: 3}", func(r *rig) {
		for id := range byte(10) {
			r.send(librarySpan("openai", 2+id, 1, 0, 1, nil))
		}
		r.stop()
		r.expect(figures{callsMet: 10})
	})
}

func TestACallWithNoProofOfCompletionCanMissButNotMeet(t *testing.T) {
	run(t, userTTFT, func(r *rig) {
		for i, ttft := range []float64{0.1, 0.9} {
			r.send(librarySpan("openai", byte(1+i), 0, 0, 1, attrs{"gen_ai.usage.output_tokens": nil, firstChunkAt: ttft}))
		}
		r.settle()
		r.expect(figures{callsMet: 0, callsMissed: 1, "slo.unknowns slo.reason=no_completion": 1})
	})
}
