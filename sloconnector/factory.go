package sloconnector

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"

	"github.com/otelcol-slo/otelcol-slo/internal/collector"
	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/sloconnector/internal/metadata"
)

// factory holds the state that the pipelines of one component id share.
type factory struct{ cores collector.Registry }

// NewFactory returns a factory for the slo connector.
func NewFactory() connector.Factory {
	f := &factory{}
	return connector.NewFactory(
		metadata.Type,
		func() component.Config { return config.Default() },
		connector.WithTracesToMetrics(
			func(_ context.Context, set connector.Settings, cfg component.Config, next consumer.Metrics) (connector.Traces, error) {
				return f.create(set, cfg, next)
			}, metadata.TracesToMetricsStability),
		connector.WithMetricsToMetrics(
			func(_ context.Context, set connector.Settings, cfg component.Config, next consumer.Metrics) (connector.Metrics, error) {
				return f.create(set, cfg, next)
			}, metadata.MetricsToMetricsStability),
		connector.WithLogsToMetrics(
			func(_ context.Context, set connector.Settings, cfg component.Config, next consumer.Metrics) (connector.Logs, error) {
				return f.create(set, cfg, next)
			}, metadata.LogsToMetricsStability),
	)
}

func (f *factory) create(set connector.Settings, cfg component.Config, next consumer.Metrics) (sloConnector, error) {
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return sloConnector{}, err
	}
	instance, err := f.cores.NewInstance(collector.Settings{
		ID: set.ID, Kind: component.KindConnector, Telemetry: set.TelemetrySettings,
		Scope: metadata.ScopeName, Version: set.BuildInfo.Version,
		Instruments: collector.Instruments{
			Items:         telemetry.ConnectorSloItems,
			EnginePoints:  telemetry.ConnectorSloEnginePoints,
			Late:          telemetry.ConnectorSloLateRequests,
			Overflow:      telemetry.ConnectorSloOverflowRequests,
			FailedFlushes: telemetry.ConnectorSloFailedFlushes,
			Groups:        telemetry.ConnectorSloGroups,
		},
	}, cfg.(*Config), next)
	return sloConnector{instance}, err
}
