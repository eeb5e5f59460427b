//go:generate go run ../internal/config/aliases

package sloconnector

import "github.com/otelcol-slo/otelcol-slo/internal/config"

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
