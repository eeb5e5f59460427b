package sloprocessor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

type figures = map[string]float64

func ending(at time.Time, traces ptrace.Traces) ptrace.Traces {
	return fixture.Edit(traces, func(span ptrace.Span) { span.SetEndTimestamp(pcommon.NewTimestampFromTime(at)) })
}

func TestEveryMetric(t *testing.T) {
	run(t, `windows: [5m]
policies: [{name: chat, attainment_target: 0.9, criteria: {server.ttft: {max: 500ms, attainment_target: 0.95}, server.e2e: 5s}}]`, func(r *rig) {
		failed := fixture.Edit(fixture.Spans(1, fast.With(attrs{fixture.E2E: 0})), func(span ptrace.Span) { span.Status().SetCode(ptrace.StatusCodeError) })
		r.send(fixture.Spans(6, fast), fixture.Spans(2, slow), fixture.Spans(1, partial), failed)
		r.wait(time.Minute)
		const seconds = 50 // From the start to now - lateness.
		r.expect(figures{
			"slo.requests slo.policy.name=chat slo.outcome=met slo.population=engine_finished":               6,
			"slo.requests slo.outcome=missed":                                                                3,
			"slo.requests slo.outcome=unknown":                                                               1,
			"slo.tokens slo.outcome=met gen_ai.token.type=output":                                            60,
			"slo.tokens slo.outcome=missed gen_ai.token.type=input":                                          21,
			"slo.criterion.requests slo.criterion.key=server.ttft slo.criterion.outcome=pass":                7,
			"slo.criterion.requests slo.criterion.key=server.ttft slo.criterion.outcome=fail":                2,
			"slo.criterion.requests slo.criterion.key=server.e2e slo.criterion.outcome=unknown":              1,
			"slo.misses slo.cause=failed":                                                                    1,
			"slo.misses slo.cause=unattributed":                                                              2,
			"slo.unknowns slo.criterion.key=server.e2e slo.reason=span_attribute_missing:gen_ai.latency.e2e": 1,
			"slo.attainment slo.window=5m slo.bound=lower slo.population=engine_finished":                    0.6,
			"slo.attainment slo.bound=upper":                                                                 0.7,
			"slo.criterion.attainment slo.criterion.key=server.e2e slo.bound=lower":                          0.8,
			"slo.criterion.attainment slo.criterion.key=server.e2e slo.bound=upper":                          0.9,
			"slo.goodput.requests slo.bound=lower":                                                           6.0 / seconds,
			"slo.goodput.requests slo.bound=upper":                                                           7.0 / seconds,
			"slo.goodput.tokens slo.bound=lower":                                                             60.0 / seconds,
			"slo.goodput.tokens slo.bound=upper":                                                             70.0 / seconds,
			"slo.throughput.requests":                                                                        10.0 / seconds,
			"slo.evidence_coverage":                                                                          8.0 / 9,
			"slo.burn_rate slo.bound=lower":                                                                  3,
			"slo.burn_rate slo.bound=upper":                                                                  4,
			"slo.target":                                                                                     0.9,
			"slo.criterion.target":                                                                           0.95,
			"slo.criterion.limit slo.criterion.key=server.ttft":                                              0.5,
		})
		assert.Len(t, r.Find("slo.target")[0].Attributes["slo.policy.digest"], 64)
	})
}

func TestRefusedRequestsLeaveNoAttainment(t *testing.T) {
	run(t, chat, func(r *rig) {
		r.send(fixture.Spans(9, attrs{"http.response.status_code": 400}))
		r.wait(time.Minute)
		r.expectNone("slo.attainment", "slo.requests")
		r.expect(figures{"slo.target": 0.9})
	})
}

func TestDimensions(t *testing.T) {
	run(t, chat+"dimensions: [gen_ai.request.model, service.name]", func(r *rig) {
		r.send(
			fixture.From(attrs{fixture.Model: "a", "service.name": "vllm"},
				fixture.Spans(1, fast, fast.With(attrs{fixture.Model: "b"}), fast.With(attrs{"gen_ai.response.model": "/path"}))),
			fixture.From(attrs{"model_name": "d"}, fixture.Spans(1, fast, fast.With(attrs{"gen_ai.response.model": "c"}))),
			fixture.Spans(3, fast))
		r.settle()
		r.expect(figures{
			"slo.requests gen_ai.request.model=a slo.source.service.name=vllm service.name=": 2,
			"slo.requests gen_ai.request.model=b":                                            1,
			"slo.requests gen_ai.request.model=c":                                            1,
			"slo.requests gen_ai.request.model=d":                                            1,
			"slo.requests gen_ai.request.model=":                                             3,
		})
		assert.NotContains(t, r.Find("slo.requests gen_ai.request.model=")[0].Attributes, fixture.Model)
	})
}

func TestCounts(t *testing.T) {
	const joint = "policies: [{name: p, criteria: {server.ttft: 300ms, server.tpot: 200ms}}]\nwindows: [1h]"
	for name, c := range map[string]struct {
		batches []ptrace.Traces
		want    figures
	}{
		"one request id is not one request": {
			[]ptrace.Traces{fixture.Spans(4, fast.With(attrs{fixture.RequestID: "cmpl-1"}))},
			figures{"slo.requests": 4},
		},
		"two values in one histogram bucket": {
			[]ptrace.Traces{fixture.Spans(1, fast.With(attrs{fixture.TTFT: 0.26}), fast.With(attrs{fixture.TTFT: 0.49}))},
			figures{"slo.requests slo.outcome=met": 1, "slo.requests slo.outcome=missed": 1},
		},
		"token counts under either name and of either type": {
			[]ptrace.Traces{fixture.Spans(1, fast, fast.With(attrs{fixture.Output: 20.0}),
				fast.With(attrs{fixture.Output: nil, fixture.Prompt: nil, "gen_ai.usage.output_tokens": 30, "gen_ai.usage.input_tokens": 1.0}))},
			figures{"slo.tokens slo.outcome=met gen_ai.token.type=output": 60, "slo.tokens gen_ai.token.type=input": 15},
		},
		"joint attainment is not the least marginal one": {
			[]ptrace.Traces{fixture.Spans(80, fast), fixture.Spans(10, slow, fast.With(attrs{fixture.E2E: 9.0}))},
			figures{
				"slo.attainment slo.bound=lower":                                         0.8,
				"slo.criterion.attainment slo.bound=lower slo.criterion.key=server.ttft": 0.9,
				"slo.criterion.attainment slo.bound=lower slo.criterion.key=server.tpot": 0.9,
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, joint, func(r *rig) {
				r.send(c.batches...) // Made on the real clock, so they end in the future, which counts as now.
				r.settle()
				r.expect(c.want)
			})
		})
	}
}

func TestAttainmentIsARatioOfSums(t *testing.T) {
	run(t, chat, func(r *rig) {
		r.send(fixture.Spans(1, fast))
		r.wait(time.Minute)
		r.send(fixture.Spans(500, fast, slow))
		r.settle()
		r.expect(figures{"slo.attainment slo.window=5m slo.bound=lower": 501.0 / 1001})
	})
}

func TestABacklogIsSpreadOverItsEventTime(t *testing.T) {
	run(t, chat, func(r *rig) {
		for age := range time.Duration(600) {
			r.send(ending(time.Now().Add(-age*time.Second), fixture.Spans(1, fast)))
		}
		r.send(ending(time.Now().Add(-24*time.Hour), fixture.Spans(1, slow)))
		r.wait(15 * time.Second)
		for _, window := range []string{"5m", "1h"} {
			assert.InDelta(t, 1, r.Sum("slo.goodput.requests slo.bound=lower slo.window="+window), 0.02)
		}
		r.settle()
		r.expect(figures{"slo.requests": 601, "slo.attainment slo.window=1h slo.bound=lower": 1})
	})
}

func TestRatesWaitForAFlushIntervalOfTime(t *testing.T) {
	run(t, chat, func(r *rig) {
		r.send(fixture.Spans(1, fast))
		r.wait(15 * time.Second)
		r.expect(figures{"slo.attainment slo.window=5m slo.bound=lower": 1})
		r.expectNone("slo.goodput.requests", "slo.throughput.requests")
		r.wait(15 * time.Second)
		r.expect(figures{"slo.throughput.requests slo.window=5m": 1.0 / 20})
	})
}

func TestAnEmptiedWindowHasStaleRatiosAndZeroRates(t *testing.T) {
	run(t, chat, func(r *rig) {
		r.send(fixture.Spans(1, fast))
		r.wait(7 * time.Minute)
		for _, name := range []string{"slo.attainment", "slo.criterion.attainment", "slo.burn_rate", "slo.evidence_coverage"} {
			series := r.Find(name + " slo.window=5m")
			require.NotEmpty(t, series)
			points := series[0].Points
			assert.True(t, series[0].Stale(), name)
			assert.False(t, points[len(points)-2].Flags().NoRecordedValue(), "%s is marked once", name)
		}
		r.expect(figures{"slo.goodput.requests slo.window=5m": 0, "slo.attainment slo.window=1h slo.bound=lower": 1})
	})
}

func TestATargetOfOneHasNoBurnRate(t *testing.T) {
	run(t, "policies: [{name: p, attainment_target: 1, criteria: {server.ttft: 500ms}}]", func(r *rig) {
		r.send(fixture.Spans(1, fast, slow))
		r.settle()
		r.expect(figures{"slo.target": 1, "slo.attainment slo.window=5m slo.bound=lower": 0.5})
		r.expectNone("slo.burn_rate")
	})
}

func TestAnUnmeasurableGroupDoesNotReadAsAnOutage(t *testing.T) {
	run(t, chat+"windows: [5m]", func(r *rig) {
		r.send(fixture.Spans(3, partial), fixture.Spans(1, fast.With(attrs{"error.type": "oom"})))
		r.settle()
		r.expectNone("slo.attainment slo.bound=lower", "slo.goodput.requests slo.bound=lower", "slo.goodput.tokens slo.bound=lower",
			"slo.burn_rate slo.bound=upper", "slo.criterion.attainment slo.bound=lower slo.criterion.key=server.e2e")
		r.expect(figures{
			"slo.attainment": 0.75, "slo.burn_rate": 2.5, "slo.evidence_coverage": 0,
			"slo.criterion.attainment slo.bound=lower slo.criterion.key=server.ttft": 0.75,
		})
		assert.Equal(t, map[string]any{"policy": "chat", "criterion": "server.e2e", "reason": "span_attribute_missing:gen_ai.latency.e2e"}, r.saidOnce("unmeasurable"))
	})
}

func TestATotalOutageIsMeasurable(t *testing.T) {
	run(t, chat+"windows: [5m]", func(r *rig) {
		r.send(fixture.Spans(3, partial.With(attrs{"error.type": "oom"})))
		r.settle()
		r.expect(figures{"slo.attainment slo.bound=lower": 0, "slo.burn_rate slo.bound=lower": 10, "slo.goodput.tokens slo.bound=upper": 0})
		r.expectNone("slo.evidence_coverage")
	})
}
