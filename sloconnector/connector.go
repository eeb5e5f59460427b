package sloconnector

import (
	"context"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/collector"
)

// sloConnector only reads what it is given. Its output leaves at each flush.
type sloConnector struct{ *collector.Instance }

func (sloConnector) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c sloConnector) ConsumeTraces(ctx context.Context, traces ptrace.Traces) error {
	c.Traces(ctx, traces)
	return nil
}

func (c sloConnector) ConsumeMetrics(_ context.Context, metrics pmetric.Metrics) error {
	c.Metrics(metrics)
	return nil
}

func (c sloConnector) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	c.Logs(ctx, logs)
	return nil
}
