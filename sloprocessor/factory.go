package sloprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processorhelper"

	"github.com/otelcol-slo/otelcol-slo/internal/collector"
	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/sloprocessor/internal/metadata"
)

// factory holds the state that the pipelines of one component id share.
type factory struct{ cores collector.Registry }

// NewFactory returns a factory for the slo processor.
func NewFactory() processor.Factory {
	f := &factory{}
	return processor.NewFactory(
		metadata.Type,
		func() component.Config { return config.Default() },
		processor.WithTraces(f.createTraces, metadata.TracesStability),
		processor.WithMetrics(f.createMetrics, metadata.MetricsStability),
		processor.WithLogs(f.createLogs, metadata.LogsStability),
	)
}

func (f *factory) createTraces(ctx context.Context, set processor.Settings, cfg component.Config, next consumer.Traces) (processor.Traces, error) {
	instance, err := f.newInstance(set, cfg, nil)
	if err != nil {
		return nil, err
	}
	process := func(ctx context.Context, traces ptrace.Traces) (ptrace.Traces, error) {
		instance.Traces(ctx, traces)
		return traces, nil
	}
	return processorhelper.NewTraces(ctx, set, cfg, next, process, options(instance, true)...)
}

func (f *factory) createMetrics(ctx context.Context, set processor.Settings, cfg component.Config, next consumer.Metrics) (processor.Metrics, error) {
	instance, err := f.newInstance(set, cfg, next)
	if err != nil {
		return nil, err
	}
	process := func(_ context.Context, metrics pmetric.Metrics) (pmetric.Metrics, error) {
		instance.Metrics(metrics)
		return metrics, nil
	}
	return processorhelper.NewMetrics(ctx, set, cfg, next, process, options(instance, false)...)
}

func (f *factory) createLogs(ctx context.Context, set processor.Settings, cfg component.Config, next consumer.Logs) (processor.Logs, error) {
	instance, err := f.newInstance(set, cfg, nil)
	if err != nil {
		return nil, err
	}
	process := func(ctx context.Context, logs plog.Logs) (plog.Logs, error) {
		instance.Logs(ctx, logs)
		return logs, nil
	}
	return processorhelper.NewLogs(ctx, set, cfg, next, process, options(instance, true)...)
}

func (f *factory) newInstance(set processor.Settings, cfg component.Config, next consumer.Metrics) (*collector.Instance, error) {
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	return f.cores.NewInstance(collector.Settings{
		ID: set.ID, Kind: component.KindProcessor, Telemetry: set.TelemetrySettings,
		Scope: metadata.ScopeName, Version: set.BuildInfo.Version,
		Instruments: collector.Instruments{
			Items:         telemetry.ProcessorSloItems,
			EnginePoints:  telemetry.ProcessorSloEnginePoints,
			Late:          telemetry.ProcessorSloLateRequests,
			Overflow:      telemetry.ProcessorSloOverflowRequests,
			FailedFlushes: telemetry.ProcessorSloFailedFlushes,
			Groups:        telemetry.ProcessorSloGroups,
		},
	}, cfg.(*Config), next)
}

func options(instance *collector.Instance, stamps bool) []processorhelper.Option {
	return []processorhelper.Option{
		processorhelper.WithCapabilities(consumer.Capabilities{MutatesData: stamps}),
		processorhelper.WithStart(instance.Start),
		processorhelper.WithShutdown(instance.Shutdown),
	}
}
