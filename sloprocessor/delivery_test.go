package sloprocessor

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const (
	flush  = 15 * time.Second
	misses = "slo.requests slo.outcome=missed"
)

func TestCountersStartAtZero(t *testing.T) {
	run(t, chat, func(r *rig) {
		r.send(fixture.Spans(1, slow))
		r.wait(2 * flush)
		r.send(fixture.Spans(1, partial))
		r.wait(flush)
		assert.Equal(t, []float64{0, 1, 1}, r.history(misses))
		assert.Equal(t, []float64{0, 0, 1}, r.history("slo.unknowns slo.reason=span_attribute_missing:gen_ai.latency.e2e"))
	})
}

func TestZeroHold(t *testing.T) {
	run(t, chat+"zero_hold: 40s", func(r *rig) {
		r.send(fixture.Spans(1, slow))
		r.wait(4 * flush)
		assert.Equal(t, []float64{0, 0, 0, 1}, r.history(misses))
	})
}

func TestRefusedZerosAreSentAgain(t *testing.T) {
	run(t, chat, func(r *rig) {
		r.down.Store(true)
		r.send(fixture.Spans(1, slow))
		r.wait(2 * flush)
		r.down.Store(false)
		r.wait(2 * flush)
		assert.Equal(t, []float64{0, 1}, r.history(misses))
		r.saidOnce("refused a flush")
	})
}

func TestDeltasFollowOneAnotherAndCarryFailedExports(t *testing.T) {
	run(t, chat+"temporality: delta", func(r *rig) {
		for _, step := range []struct {
			spans int
			down  bool
		}{{3, false}, {2, false}, {4, true}, {1, true}, {1, false}} {
			r.down.Store(step.down)
			r.send(fixture.Spans(step.spans, slow))
			r.wait(flush)
		}
		assert.Equal(t, []float64{3, 2, 6}, r.history(misses))
		series := r.Find(misses)[0]
		assert.True(t, series.Delta)
		for i, point := range series.Points[1:] {
			assert.Equal(t, series.Points[i].Timestamp(), point.StartTimestamp())
		}
	})
}

func TestShutdownSendsTheTotalsAndEndsTheGauges(t *testing.T) {
	for yaml, want := range map[string][]float64{
		"flush_interval: 60s":                     {0, 5},
		"flush_interval: 60s\ntemporality: delta": {5},
		"flush_interval: 20s\nzero_hold: 1h":      {0, 5},
	} {
		run(t, chat+yaml, func(r *rig) {
			r.send(fixture.Spans(5, slow))
			r.wait(30 * time.Second)
			r.stop()
			assert.Equal(t, want, r.history(misses), yaml)
			r.expect(figures{misses: 5})
			r.expectNone("slo.attainment", "slo.target")
		})
	}
}

func TestEachMetricsPipelineGetsEveryCount(t *testing.T) {
	run(t, chat+"temporality: delta", func(r *rig) {
		other := &backend{}
		second, err := r.factory.CreateMetrics(t.Context(), r.settings, r.cfg, other)
		require.NoError(t, err)
		require.NoError(t, second.Start(t.Context(), r.host))
		other.down.Store(true)
		r.send(fixture.Spans(3, slow))
		r.wait(flush)
		other.down.Store(false)
		r.send(fixture.Spans(2, slow))
		require.NoError(t, second.Shutdown(t.Context()))
		r.wait(flush)
		assert.Equal(t, []float64{3, 2}, r.history(misses))
		assert.Equal(t, 5.0, other.Sum(misses))
	})
}

func TestWithNoMetricsPipelineItOnlyStamps(t *testing.T) {
	runWithoutMetrics(t, chat, func(r *rig) {
		assert.Equal(t, "criteria_met", r.stamp(fixture.Spans(1, fast))["slo.verdict"])
		r.saidOnce("only stamps")
	})
}

func TestAPipelineThatBlocksHoldsUpNoOther(t *testing.T) {
	run(t, chat+"temporality: delta\nflush_interval: 1s", func(r *rig) {
		release := make(chan struct{})
		stuck, err := consumer.NewMetrics(func(context.Context, pmetric.Metrics) error {
			<-release
			return nil
		})
		require.NoError(t, err)
		second, err := r.factory.CreateMetrics(t.Context(), r.settings, r.cfg, stuck)
		require.NoError(t, err)
		require.NoError(t, second.Start(t.Context(), r.host))
		for range 4 {
			r.send(fixture.Spans(1, slow))
			r.wait(time.Second)
		}
		assert.Equal(t, []float64{1, 1, 1, 1}, r.history(misses))
		close(release)
		require.NoError(t, second.Shutdown(t.Context()))
	})
}

func TestTwoComponentsWithOnePolicyNameAreWarnedOf(t *testing.T) {
	run(t, chat, func(first *rig) {
		for yaml, warnings := range map[string]int{chat: 1, strings.Replace(chat, "chat", "other", 1): 0} {
			second := newRig(first.t, yaml)
			second.settings.ID = component.MustNewIDWithName("slo", "b")
			require.NoError(t, second.start())
			second.stop()
			assert.Len(t, second.said.FilterMessageSnippet("one policy name").All(), warnings, yaml)
		}
	})
}

func TestSettingsMadeInGoAreValidatedToo(t *testing.T) {
	r := newRig(t, chat)
	r.cfg.FlushInterval = 0
	_, err := r.factory.CreateMetrics(t.Context(), r.settings, r.cfg, r.backend)
	assert.ErrorContains(t, err, "flush_interval")
}
