package sloconnector

import "github.com/otelcol-slo/otelcol-slo/internal/config"

// Config is the connector's configuration. Fill it through confmap, starting
// from the factory's default.
type Config = config.Config
