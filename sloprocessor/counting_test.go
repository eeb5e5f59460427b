package sloprocessor

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// own returns one of the processor's own counters, by its result attribute if it has one.
func (r *rig) own(name string) map[string]int64 {
	metric, err := r.telemetry.GetMetric("otelcol_processor_slo_" + name)
	require.NoError(r.t, err)
	values := map[string]int64{}
	for _, point := range metric.Data.(metricdata.Sum[int64]).DataPoints {
		result, _ := point.Attributes.Value("result")
		values[result.AsString()] = point.Value
	}
	return values
}

func ofModel(model string, span attrs) attrs { return span.With(attrs{fixture.Model: model}) }

func TestARetriedBatchIsStampedTwiceAndCountedOnce(t *testing.T) {
	run(t, chat, func(r *rig) {
		batch := fixture.Spans(150, fast, slow)
		retry := fixture.Clone(batch)
		// New spans among repeated ones are still counted.
		i := 0
		for span := range walk.Spans(retry) {
			if i++; i%3 == 0 {
				span.SetSpanID(pcommon.SpanID{1})
			}
		}
		r.send(batch)
		assert.Equal(t, "criteria_met", r.stamp(retry)["slo.verdict"])
		r.settle()
		r.expect(figures{"slo.requests slo.outcome=met": 200, misses: 200})
		assert.Equal(t, map[string]int64{"judged": 400, "duplicate": 200, "ignored": 0, "unmatched": 0}, r.own("items"))
	})
}

func TestWhatIsNotDeduplicated(t *testing.T) {
	withoutIDs := fixture.Edit(fixture.Spans(1, slow), func(span ptrace.Span) { span.SetSpanID(pcommon.SpanID{}) })
	for yaml, batch := range map[string]ptrace.Traces{
		"":                         withoutIDs,
		"dedupe: {enabled: false}": fixture.Spans(1, slow),
		"dedupe: {horizon: 30s}":   fixture.Spans(1, slow),
	} {
		run(t, chat+yaml, func(r *rig) {
			r.send(batch)
			r.wait(time.Minute)
			r.send(batch)
			r.settle()
			r.expect(figures{misses: 2})
		})
	}
}

func TestSamplingWeights(t *testing.T) {
	sampled := func(state string, traces ptrace.Traces) ptrace.Traces {
		return fixture.Edit(traces, func(span ptrace.Span) { span.TraceState().FromRaw(state) })
	}
	run(t, chat, func(r *rig) {
		r.send(sampled("Vendor=1, ot=th:8", fixture.Spans(10, fast)), sampled("ot=th:0", fixture.Spans(7, slow)),
			sampled("ot=th:nonsense", fixture.Spans(2, slow)), sampled("ot=th:ffffffffffffff", fixture.Spans(1, slow)))
		r.settle()
		r.expect(figures{
			"slo.requests slo.outcome=met": 20, "slo.requests": 30, "slo.attainment slo.window=5m slo.bound=lower": 2.0 / 3,
			"slo.tokens slo.outcome=met gen_ai.token.type=output": 200,
		})
	})
}

func TestAnIdleGroupExpiresAndReturnsAfresh(t *testing.T) {
	run(t, chat+"windows: [1m]\ncardinality_limit: 2", func(r *rig) {
		const a = misses + " gen_ai.request.model=a"
		r.send(fixture.Spans(3, ofModel("a", slow)))
		for range 8 {
			r.send(fixture.Spans(1, ofModel("b", slow)))
			r.wait(flush)
		}
		r.expectNone(a, "slo.throughput.requests gen_ai.request.model=a")
		r.send(fixture.Spans(1, ofModel("a", slow)))
		r.settle()
		r.expect(figures{a: 1, misses + " gen_ai.request.model=b": 8})
		points := r.Find(a)[0].Points
		assert.Equal(t, 2*time.Minute, points[len(points)-1].StartTimestamp().AsTime().Sub(points[0].StartTimestamp().AsTime()))
	})
}

func TestAGroupOutlivesAnOutageOfTheBackend(t *testing.T) {
	for _, temporality := range []string{"cumulative", "delta"} {
		run(t, chat+"windows: [1m]\ntemporality: "+temporality, func(r *rig) {
			r.down.Store(true)
			r.send(fixture.Spans(3, slow))
			r.wait(10 * time.Minute)
			r.down.Store(false)
			r.settle()
			assert.Equal(t, 3.0, r.Sum(misses))
			r.expectNone(misses)
			assert.Equal(t, map[string]int64{"": 40}, r.own("failed_flushes"))
		})
	}
}

func TestResourceAttributesThatAreNoDimensionMakeNoSeries(t *testing.T) {
	run(t, chat, func(r *rig) {
		for process := range 100_000 {
			r.send(fixture.From(attrs{"vllm.process_id": process}, fixture.Spans(1, attrs{fixture.TTFT: 9})))
			if process == 49_999 {
				r.wait(2 * flush)
			}
		}
		r.wait(flush)
		assert.Equal(t, []float64{0, 50_000, 100_000}, r.history(misses))
	})
}

func TestOverflowKeepsPolicyOutcomeAndTotals(t *testing.T) {
	run(t, chat+"dimensions: [tenant]\ncardinality_limit: 2", func(r *rig) {
		for tenant := range 5 {
			r.send(fixture.From(attrs{"tenant": fmt.Sprint("t", tenant)}, fixture.Spans(1, fast, fast, slow)))
		}
		r.settle()
		r.expect(figures{
			"slo.requests": 15, "slo.requests tenant=t1": 3,
			"slo.requests otel.metric.overflow=true tenant= slo.policy.name=chat slo.outcome=met": 6,
			misses + " otel.metric.overflow=true":                                                 3,
		})
		assert.Len(t, r.Find(misses), 3)
		assert.Equal(t, map[string]int64{"": 9}, r.own("overflow_requests"))
	})
}

func TestAMillionMissesLeaveAFewExemplars(t *testing.T) {
	run(t, chat+"dedupe: {enabled: false}", func(r *rig) {
		first, later := fixture.Spans(1000, attrs{fixture.TTFT: 9}), fixture.Spans(1, slow)
		for range 1000 {
			r.send(first)
		}
		r.wait(2 * flush)
		r.send(later)
		r.wait(2 * flush)
		r.expect(figures{"slo.misses": 1_000_001})
		require.Equal(t, []int{0, 3, 1, 0}, r.exemplarCounts("unattributed"), "they wait out the zeros, and are renewed at each flush")
		point := r.Find("slo.misses slo.cause=unattributed")[0].Points[2]
		assert.Equal(t, fixture.First(later).TraceID(), point.Exemplars().At(0).TraceID())
	})
}

func (r *rig) exemplarCounts(cause string) (counts []int) {
	for _, point := range r.Find("slo.misses slo.cause=" + cause)[0].Points {
		counts = append(counts, point.Exemplars().Len())
	}
	return counts
}

// The prometheus exporter shows only the last point, so a scrape sees only what outlasts the scrape interval.
func TestExemplarsStayUpForZeroHold(t *testing.T) {
	for temporality, want := range map[string][]int{
		"cumulative": {0, 0, 2, 1, 1, 1, 0},
		"delta":      {2, 0, 0, 1, 0, 0, 0},
	} {
		run(t, chat+"zero_hold: 30s\ntemporality: "+temporality, func(r *rig) {
			r.send(fixture.Spans(2, slow))
			r.wait(3 * flush)
			r.send(fixture.Spans(1, slow))
			r.wait(4 * flush)
			assert.Equal(t, want, r.exemplarCounts("unattributed"), temporality)
		})
	}
}

func TestAnExemplarGivesWayOnlyToOneOfItsOwnCause(t *testing.T) {
	run(t, chat, func(r *rig) {
		r.send(fixture.Spans(1, slow))
		r.wait(flush)
		r.send(fixture.Spans(1, fast.With(attrs{"error.type": "timeout"})))
		r.wait(flush)
		assert.Equal(t, []int{0, 1}, r.exemplarCounts("unattributed"))
		assert.Equal(t, []int{0, 1}, r.exemplarCounts("failed"))
	})
}

func TestOwnTelemetry(t *testing.T) {
	run(t, "policies: [{name: p, criteria: {server.ttft: 1s}, match: {gen_ai.request.model: a}}]", func(r *rig) {
		assert.Equal(t, map[string]int64{"judged": 0, "duplicate": 0, "ignored": 0, "unmatched": 0}, r.own("items"), "before anything arrives")
		r.send(fixture.Spans(1, ofModel("a", fast)), fixture.Spans(2, fast), fixture.Spans(3, nil))
		r.send(ending(time.Now().Add(-time.Minute), fixture.Spans(4, ofModel("a", fast))))
		r.wait(flush)
		assert.Equal(t, map[string]int64{"judged": 5, "duplicate": 0, "ignored": 3, "unmatched": 2}, r.own("items"))
		assert.Equal(t, map[string]int64{"": 4}, r.own("late_requests"))
		groups, err := r.telemetry.GetMetric("otelcol_processor_slo_groups")
		require.NoError(t, err)
		assert.Equal(t, int64(1), groups.Data.(metricdata.Gauge[int64]).DataPoints[0].Value)
	})
}
