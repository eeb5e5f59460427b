package sloprocessor

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processortest"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
	"github.com/otelcol-slo/otelcol-slo/sloprocessor/internal/metadata"
)

type attrs = fixture.Attributes

const chat = "policies: [{name: chat, attainment_target: 0.9, criteria: {server.ttft: 500ms, server.e2e: 5s}}]\n"

// Spans that meet, miss and say too little for the chat policy.
var (
	fast    = attrs{fixture.TTFT: 0.1, fixture.E2E: 1.0, fixture.Prompt: 7, fixture.Output: 10}
	slow    = fast.With(attrs{fixture.TTFT: 0.9})
	partial = fast.With(attrs{fixture.E2E: nil})
)

// backend is a metrics pipeline that can be taken down.
type backend struct {
	metricsink.Sink
	down atomic.Bool
}

func (b *backend) ConsumeMetrics(ctx context.Context, metrics pmetric.Metrics) error {
	if b.down.Load() {
		return errors.New("down")
	}
	return b.Sink.ConsumeMetrics(ctx, metrics)
}

// rig is one processor in a traces, a logs and a metrics pipeline.
type rig struct {
	*backend
	t         testing.TB
	cfg       *Config
	factory   processor.Factory
	settings  processor.Settings
	host      component.Host
	telemetry *componenttest.Telemetry
	said      *observer.ObservedLogs

	traces  processor.Traces
	logs    processor.Logs
	metrics processor.Metrics
}

func newRig(t testing.TB, yaml string) *rig {
	r := &rig{
		backend: &backend{}, t: t, cfg: fixture.Config(t, yaml), factory: NewFactory(),
		settings: processortest.NewNopSettings(metadata.Type), host: componenttest.NewNopHost(), telemetry: componenttest.NewTelemetry(),
	}
	r.settings.TelemetrySettings = r.telemetry.NewTelemetrySettings()
	log, said := observer.New(zap.InfoLevel)
	r.settings.Logger, r.said = zap.New(log), said
	return r
}

// run starts a rig on a fake clock, and stops it after the test.
func run(t *testing.T, yaml string, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, yaml)
		require.NoError(t, r.start())
		defer r.stop()
		test(r)
	})
}

// runWithoutMetrics is run for a processor that is in a traces pipeline alone.
func runWithoutMetrics(t *testing.T, yaml string, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, yaml)
		var err error
		r.traces, err = r.factory.CreateTraces(t.Context(), r.settings, r.cfg, consumertest.NewNop())
		require.NoError(t, err)
		require.NoError(t, r.traces.Start(t.Context(), r.host))
		test(r)
		require.NoError(t, r.traces.Shutdown(t.Context()))
	})
}

func (r *rig) start() error {
	var errs [3]error
	ctx := r.t.Context()
	r.traces, errs[0] = r.factory.CreateTraces(ctx, r.settings, r.cfg, consumertest.NewNop())
	r.logs, errs[1] = r.factory.CreateLogs(ctx, r.settings, r.cfg, consumertest.NewNop())
	r.metrics, errs[2] = r.factory.CreateMetrics(ctx, r.settings, r.cfg, r.backend)
	require.NoError(r.t, errors.Join(errs[:]...))
	return errors.Join(r.traces.Start(ctx, r.host), r.metrics.Start(ctx, r.host), r.logs.Start(ctx, r.host))
}

func (r *rig) stop() {
	ctx := r.t.Context()
	require.NoError(r.t, errors.Join(r.traces.Shutdown(ctx), r.metrics.Shutdown(ctx), r.logs.Shutdown(ctx)))
}

func (r *rig) send(batches ...ptrace.Traces) {
	for _, traces := range batches {
		require.NoError(r.t, r.traces.ConsumeTraces(r.t.Context(), traces))
	}
}

// stamp sends one span, and returns its attributes under "slo.".
func (r *rig) stamp(traces ptrace.Traces) map[string]string {
	r.send(traces)
	return stampsOf(fixture.First(traces).Attributes())
}

func stampsOf(attributes pcommon.Map) map[string]string {
	stamps := metricsink.Texts(attributes)
	maps.DeleteFunc(stamps, func(key, _ string) bool { return !strings.HasPrefix(key, "slo.") })
	return stamps
}

func (*rig) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// settle waits until counters have left zero and the windows hold what was sent.
func (r *rig) settle() { r.wait(3 * r.cfg.FlushInterval) }

// expect checks the sum of the live series of each query.
func (r *rig) expect(want map[string]float64) {
	r.t.Helper()
	for query, value := range want {
		series, sum := r.Live(query), 0.0
		for _, s := range series {
			sum += s.Value()
		}
		if assert.NotEmpty(r.t, series, query) {
			assert.InDelta(r.t, value, sum, 1e-9, query)
		}
	}
}

func (r *rig) expectNone(queries ...string) {
	r.t.Helper()
	for _, query := range queries {
		assert.Empty(r.t, r.Live(query), query)
	}
}

// history returns the values of the one series that a query selects.
func (r *rig) history(query string) (values []float64) {
	r.t.Helper()
	series := r.Find(query)
	require.Len(r.t, series, 1, query)
	for _, point := range series[0].Points {
		values = append(values, point.DoubleValue())
	}
	return values
}

func (r *rig) saidOnce(snippet string) map[string]any {
	r.t.Helper()
	entries := r.said.FilterMessageSnippet(snippet).All()
	require.Len(r.t, entries, 1, snippet)
	return entries[0].ContextMap()
}
