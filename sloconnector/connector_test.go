package sloconnector

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector/connectortest"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
	"github.com/otelcol-slo/otelcol-slo/sloconnector/internal/metadata"
)

func TestInstancesShareOneStreamThatEndsWithTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, factory, settings := t.Context(), NewFactory(), connectortest.NewNopSettings(metadata.Type)
		cfg := fixture.Config(t, "temporality: delta\npolicies: [{name: chat, criteria: {server.ttft: 500ms}}]")
		var out metricsink.Sink
		traces, err := factory.CreateTracesToMetrics(ctx, settings, cfg, &out)
		require.NoError(t, err)
		logs, err := factory.CreateLogsToMetrics(ctx, settings, cfg, &out)
		require.NoError(t, err)
		require.NoError(t, logs.Start(ctx, componenttest.NewNopHost()))
		require.NoError(t, traces.Start(ctx, componenttest.NewNopHost()))
		send := func(count int) {
			batch := fixture.Spans(count, fixture.Attributes{fixture.TTFT: 0.9})
			batch.MarkReadOnly() // A stamp would panic.
			require.NoError(t, traces.ConsumeTraces(ctx, batch))
		}

		send(3)
		time.Sleep(20 * time.Second)
		assert.Equal(t, 3.0, out.Sum("slo.requests slo.outcome=missed"))
		require.NoError(t, logs.Shutdown(ctx))
		send(2)
		require.NoError(t, traces.Shutdown(ctx))
		assert.Equal(t, 5.0, out.Sum("slo.requests slo.outcome=missed"))
	})
}
