package sloprocessor

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func (r *rig) scrape(scrapes ...pmetric.Metrics) {
	for _, metrics := range scrapes {
		metrics.MarkReadOnly() // A change would panic.
		require.NoError(r.t, r.metrics.ConsumeMetrics(r.t.Context(), metrics))
	}
}

// page is a vLLM scrape whose observations all took between 0.25 s and 0.5 s.
func page(firstTokens, finished, running int) string {
	histogram := func(name string, count int) string {
		return fmt.Sprintf(`# TYPE vllm:%[1]s histogram
vllm:%[1]s_bucket{model_name="m",le="0.25"} 0
vllm:%[1]s_bucket{model_name="m",le="0.5"} %[2]d
vllm:%[1]s_count{model_name="m"} %[2]d
`, name, count)
	}
	return histogram("time_to_first_token_seconds", firstTokens) + histogram("e2e_request_latency_seconds", finished) + fmt.Sprintf(`
vllm:num_requests_running{model_name="m"} %d
vllm:num_requests_waiting{model_name="m"} 0
vllm:kv_cache_usage_perc{model_name="m",engine="0"} 0.25
vllm:kv_cache_usage_perc{model_name="m",engine="1"} 0.5
`, running)
}

func TestOfferedAttainmentCountsClientsThatGaveUp(t *testing.T) {
	run(t, chat+"windows: [5m]", func(r *rig) {
		r.send(fixture.Spans(60, fast))
		r.scrape(fixture.Scrapes(t, page(0, 0, 0), page(103, 60, 3), page(103, 60, 3))...)
		r.settle()
		r.expect(figures{
			"slo.attainment slo.bound=lower slo.population=engine_finished":                     1,
			"slo.offered.attainment slo.policy.name=chat gen_ai.request.model= slo.bound=lower": 0.6,
			"slo.engine.requests gen_ai.request.model=m slo.engine.result=abandoned":            40,
			"slo.engine.requests slo.engine.result=finished":                                    60,
			"slo.engine.completion":                    0.6,
			"slo.aggregate.attainment slo.bound=lower": 0.6,
			"slo.aggregate.attainment slo.bound=upper": 1,
			"slo.span_coverage":                        1,
			"slo.engine.killed":                        0,
			"slo.engine.load slo.policy.name= gen_ai.request.model=m slo.engine.state=running": 3,
			"slo.engine.kv_utilization": 0.5,
			"slo.requests":              60,
			"vllm:num_requests_running": 3,
		})
		r.wait(6 * time.Minute)
		r.expectNone("slo.offered.attainment", "slo.engine.load", "slo.span_coverage")
	})
}

func TestWhenEveryClientGivesUpOfferedAttainmentIsZero(t *testing.T) {
	run(t, "policies: [{name: p, criteria: {server.ttft: 250ms}}]\nwindows: [5m]", func(r *rig) {
		r.scrape(fixture.Scrapes(t, page(0, 0, 0), page(9, 0, 0), page(9, 0, 0))...)
		r.settle()
		r.expect(figures{"slo.offered.attainment slo.bound=lower": 0, "slo.offered.attainment slo.bound=upper": 0, "slo.aggregate.attainment slo.bound=lower": 0})
		r.expectNone("slo.attainment", "slo.span_coverage")
	})
}

func TestALimitInsideABucketWidensTheBounds(t *testing.T) {
	run(t, "policies: [{name: p, criteria: {server.ttft: 300ms}}]\nwindows: [5m]", func(r *rig) {
		r.scrape(fixture.Scrapes(t, page(0, 0, 0), page(1, 1, 0), page(2, 2, 0))...)
		r.settle()
		r.expect(figures{"slo.aggregate.criterion.attainment slo.bound=lower": 0, "slo.aggregate.criterion.attainment slo.bound=upper": 1})
		said := r.saidOnce("A limit falls inside a histogram bucket")
		assert.Equal(t, []any{0.25, 0.5}, []any{said["bound_below_s"], said["bound_above_s"]})
	})
}

func TestHistogramsAloneBoundThePolicies(t *testing.T) {
	run(t, `windows: [5m]
policies:
- {name: cut, criteria: {server.ttft: 150ms}}
- {name: exact, criteria: {server.ttft: 100ms, server.itl: 500ms}}
- {name: gaps, criteria: {server.ttft: 100ms, server.itl: 1ms}}
- {name: joint, criteria: {server.ttft: 250ms, server.e2e: 5s}}
- {name: blind, criteria: {server.ttft: 100ms, server.tpot: 50ms}}
- {name: elsewhere, criteria: {server.ttft: 1s}, match: {gen_ai.request.model: other}}
- {name: conditional, criteria: {server.ttft: 1s}, conditions: ["true"]}`, func(r *rig) {
		r.scrape(fixture.Scrapes(t, fixture.Pages(t, "steady")...)...)
		r.settle()
		e2e := r.Sum("slo.aggregate.observations slo.policy.name=joint slo.criterion.key=server.e2e slo.criterion.outcome=pass")
		require.Less(t, e2e, 301.0)
		r.expect(figures{
			"slo.aggregate.criterion.attainment slo.policy.name=cut slo.bound=lower": 134.0 / 301,
			"slo.aggregate.criterion.attainment slo.policy.name=cut slo.bound=upper": 284.0 / 301,
			"slo.aggregate.attainment slo.policy.name=exact slo.bound=lower":         134.0 / 301,
			"slo.aggregate.attainment slo.policy.name=exact slo.bound=upper":         134.0 / 301,
			"slo.aggregate.attainment slo.policy.name=joint slo.bound=lower":         (284 + e2e - 301) / 301,
			"slo.aggregate.attainment slo.policy.name=joint slo.bound=upper":         min(284, e2e) / 301,
			"slo.aggregate.attainment slo.policy.name=blind slo.bound=upper":         134.0 / 301,
			"slo.span_coverage slo.policy.name=cut":                                  0,
		})
		r.expectNone("slo.aggregate.attainment slo.policy.name=gaps slo.bound=lower")
		r.expectNone("slo.aggregate.attainment slo.policy.name=blind slo.bound=lower", "slo.offered.attainment", "slo.requests",
			"slo.engine.requests slo.policy.name=elsewhere", "slo.engine.requests slo.policy.name=conditional")
	})
}

func TestAbandonedIsNotZeroWhereItCannotBeKnown(t *testing.T) {
	run(t, chat, func(r *rig) {
		r.scrape(fixture.Scrapes(t, "fastdeploy:request_success_total 1\n", "fastdeploy:request_success_total 5\n")...)
		r.stop()
		r.expect(figures{"slo.engine.requests": 4})
		r.expectNone("slo.engine.requests slo.engine.result=abandoned")
	})
}

func TestErrorsThatLeaveNoSpanLowerOfferedAttainment(t *testing.T) {
	const counts = "trtllm_request_success_total %d\ntrtllm_request_error_total{http_code=\"500\"} %[1]d\n"
	run(t, chat+"windows: [5m]", func(r *rig) {
		r.send(fixture.Spans(50, fast))
		r.scrape(fixture.Scrapes(t, fmt.Sprintf(counts, 0), fmt.Sprintf(counts, 50))...)
		r.settle()
		r.expect(figures{"slo.offered.attainment slo.bound=upper": 0.5, "slo.span_coverage": 1})
	})
}

func TestBreachesOverflowLikeOtherGroups(t *testing.T) {
	run(t, chat+"cardinality_limit: 2", func(r *rig) {
		for model := range 5 {
			scrape := fixture.Scrape(t, fmt.Sprintf("a_b{model_name=\"%d\"} 9\n", model), time.Now())
			scrape.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().At(0).SetName("gglib.queue.oldest_wait")
			r.scrape(scrape)
		}
		r.settle()
		r.expect(figures{"slo.engine.queue_breached": 5, "slo.engine.queue_breached otel.metric.overflow=true": 3})
	})
}

func TestADeadEngineLowersOfferedAttainmentForAsLongAsItLasts(t *testing.T) {
	run(t, chat+"windows: [5m]\nlateness: 0s\nflush_interval: 1s", func(r *rig) {
		for i := range 25 {
			text := page(i, i, 0) + "up 1\n"
			if i > 12 {
				text = "# TYPE up gauge\nup 0\n"
			} else if i > 0 {
				r.send(fixture.Spans(1, fast))
			}
			r.scrape(fixture.Scrape(t, text, time.Now()))
			r.wait(5 * time.Second)
		}
		r.expect(figures{
			"slo.engines gen_ai.request.model=m slo.policy.name= slo.engine.health=down": 1, "slo.engines slo.engine.health=serving": 0,
			"slo.engine.outage gen_ai.request.model=m slo.policy.name=": 60, "slo.attainment slo.bound=lower": 1,
			// Twelve were served and as many likely turned away. The margin for chance makes that 25.
			"slo.offered.attainment slo.bound=lower": 12.0 / (12 + 28), "slo.offered.attainment slo.bound=upper": 1, "slo.abandoned": 0,
		})
		r.expectNone("slo.engine.load")
	})
}

func TestAnEngineThatDiesOfItsFirstBurstWasNotIdle(t *testing.T) {
	run(t, chat+"windows: [5m]\nlateness: 0s\nflush_interval: 1s", func(r *rig) {
		for second := range 90 {
			text := page(0, 0, 0) + "up 1\n"
			if second == 32 {
				text = page(50, 50, 0) + "up 1\n"
			} else if second > 32 {
				text = "# TYPE up gauge\nup 0\n"
			}
			r.scrape(fixture.Scrape(t, text, time.Now()))
			r.wait(time.Second)
		}
		assert.Less(t, r.Sum("slo.aggregate.attainment slo.bound=lower"), 0.5)
		assert.Equal(t, 1.0, r.Sum("slo.aggregate.attainment slo.bound=upper"))
	})
}

func TestAPolicyThatSelectsNoScrapeIsAtRiskWhileEnginesLoseRequests(t *testing.T) {
	const atRisk = 2
	for lost, state := range map[int]float64{0: 0, 40: atRisk} {
		run(t, "policies: [{name: p, attainment_target: 0.9, match: {gen_ai.request.model: other}, criteria: {server.ttft: 1s}}]\nwindows: [5m]", func(r *rig) {
			r.send(fixture.Spans(60, ofModel("other", fast)))
			r.scrape(fixture.Scrapes(t, page(0, 0, 0), page(60+lost, 60, 0), page(60+lost, 60, 0))...)
			r.settle()
			r.expect(figures{"slo.state": state, "slo.attainment slo.bound=lower": 1})

			r.wait(6 * time.Minute)
			r.send(fixture.Spans(60, ofModel("other", fast)))
			r.settle()
			r.expect(figures{"slo.state": 0})
		})
	}
}
