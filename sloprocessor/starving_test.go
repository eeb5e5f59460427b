package sloprocessor

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
)

// gated adds a metrics pipeline that takes an export unless gate refuses it, and returns its backend and its shutdown.
func (r *rig) gated(gate func(context.Context) error) (*metricsink.Sink, func()) {
	sink := &metricsink.Sink{}
	next, err := consumer.NewMetrics(func(ctx context.Context, metrics pmetric.Metrics) error {
		if err := gate(ctx); err != nil {
			return err
		}
		return sink.ConsumeMetrics(ctx, metrics)
	})
	require.NoError(r.t, err)
	pipeline, err := r.factory.CreateMetrics(r.t.Context(), r.settings, r.cfg, next)
	require.NoError(r.t, err)
	require.NoError(r.t, pipeline.Start(r.t.Context(), r.host))
	r.down.Store(true) // Keeping the first pipeline's points would only take time.
	return sink, func() { require.NoError(r.t, pipeline.Shutdown(r.t.Context())) }
}

func taking(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *rig) sendNames(prefix string, count int) {
	for i := range count {
		r.send(fixture.Spans(1, ofModel(fmt.Sprint(prefix, i), slow)))
	}
}

// refusing refuses exports by their place in their flush.
func refusing(refused func(place int) bool) func(context.Context) error {
	var flushAt time.Time
	place := 0
	return func(context.Context) error {
		if place++; !time.Now().Equal(flushAt) {
			flushAt, place = time.Now(), 0
		}
		if refused(place) {
			return errors.New("refused")
		}
		return nil
	}
}

func TestNoSeriesStarves(t *testing.T) {
	const groups = 150 // Four exports.
	for name, gate := range map[string]func(context.Context) error{
		"slower than flush_interval": taking(9 * time.Second),
		"a quota of one export":      refusing(func(place int) bool { return place > 0 }),
		"each first export fails":    refusing(func(place int) bool { return place == 0 }),
	} {
		t.Run(name, func(t *testing.T) {
			run(t, chat+"temporality: delta", func(r *rig) {
				var over atomic.Bool
				sink, stop := r.gated(func(ctx context.Context) error {
					if over.Load() { // The fake clock stands still while a flush waits for a shutdown's lock.
						return nil
					}
					return gate(ctx)
				})
				defer stop()
				defer over.Store(true)
				r.sendNames("m", groups)
				attainments := func() int { return len(sink.Live("slo.attainment slo.window=1h slo.bound=lower")) }
				for i := 0; i < 60 && (sink.Sum(misses) < groups || attainments() < groups); i++ {
					r.wait(flush)
				}
				assert.EqualValues(t, groups, sink.Sum(misses))
				assert.Equal(t, groups, attainments())
			})
		})
	}
}

func TestShutdownIsBoundedAndSendsNewCountsFirst(t *testing.T) {
	run(t, chat+"temporality: delta\nflush_interval: 1h\nwindows: [6h]", func(r *rig) {
		sink, stop := r.gated(taking(9 * time.Second))
		r.sendNames("m", 300)
		r.wait(2*time.Hour + time.Second) // The second flush is under way.
		r.send(fixture.Spans(1, ofModel("z", slow)))
		began := time.Now()
		stop()
		synctest.Wait()
		assert.LessOrEqual(t, time.Since(began), 20*time.Second)
		assert.Equal(t, 301.0, sink.Sum(misses))
	})
}
