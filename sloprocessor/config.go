package sloprocessor

import "github.com/otelcol-slo/otelcol-slo/internal/config"

// Config is the processor's configuration. Fill it through confmap, starting
// from the factory's default.
type Config = config.Config
