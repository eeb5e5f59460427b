package gglibreceiver

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/scraper"
	"go.opentelemetry.io/collector/scraper/scraperhelper"

	"github.com/otelcol-slo/otelcol-slo/gglibreceiver/internal/metadata"
)

// NewFactory returns a factory for the gglib receiver.
func NewFactory() receiver.Factory {
	return receiver.NewFactory(metadata.Type, defaultConfig, receiver.WithMetrics(create, metadata.MetricsStability))
}

func defaultConfig() component.Config {
	cfg := &Config{
		Controller: scraperhelper.NewDefaultControllerConfig(), Client: confighttp.NewDefaultClientConfig(), Builder: metadata.NewDefaultMetricsBuilderConfig(),
	}
	cfg.Controller.CollectionInterval = 5 * time.Second
	cfg.Client.Endpoint, cfg.Client.Timeout = "http://127.0.0.1:8080", 4*time.Second
	return cfg
}

func create(_ context.Context, set receiver.Settings, raw component.Config, next consumer.Metrics) (receiver.Metrics, error) {
	cfg := raw.(*Config)
	p := newPoller(cfg, set)
	polling, err := scraper.NewMetrics(p.scrape, scraper.WithStart(p.start), scraper.WithShutdown(p.shutdown))
	if err != nil {
		return nil, err
	}
	return scraperhelper.NewMetricsController(&cfg.Controller, set, next, scraperhelper.AddMetricsScraper(metadata.Type, polling))
}
