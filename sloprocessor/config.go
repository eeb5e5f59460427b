package sloprocessor

import (
	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// Config is the processor's configuration. Start from the factory's default,
// fill it in Go or through confmap, and call Validate before you use it.
type Config = config.Config

// The types of Config's fields.
type (
	// Policy is a policy, inline or from a file, and the requests that it applies to.
	Policy = config.Policy
	// Criterion is a limit on one latency.
	Criterion = config.Criterion
	// Source describes the spans and metrics of a system that has no built-in source.
	Source = source.Declaration
	// SpanField is where a source's span has one value.
	SpanField = source.SpanField
	// MetricField is one of a source's metrics.
	MetricField = source.MetricField
	// Dedupe bounds the memory of spans that were counted.
	Dedupe = config.Dedupe
	// Join bounds the requests that wait for more evidence.
	Join = config.Join
	// Detail is how much a stamp says.
	Detail = config.Detail
	// Temporality is how counters are reported.
	Temporality = config.Temporality
	// Evidence is where offered requests that finished are counted from.
	Evidence = config.Evidence
)

// The values of Detail, Temporality and Evidence.
const (
	DetailVerdict         = config.DetailVerdict
	DetailFull            = config.DetailFull
	TemporalityCumulative = config.Cumulative
	TemporalityDelta      = config.Delta
	EvidenceAuto          = config.FromEither
	EvidenceSpans         = config.FromSpans
	EvidenceHistograms    = config.FromHistograms
)
