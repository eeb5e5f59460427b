// Package config holds the settings that the processor, the connector and sloctl share.
package config

import (
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configoptional"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// Detail is how much a stamp says.
type Detail string

// The levels of detail.
const (
	DetailVerdict Detail = "verdict"
	DetailFull    Detail = "full"
)

// Temporality is how counters are reported.
type Temporality string

// The temporalities.
const (
	Cumulative Temporality = "cumulative"
	Delta      Temporality = "delta"
)

// Evidence is where the finished requests among the offered ones are counted from.
type Evidence string

// The kinds of evidence. FromEither takes spans where they arrive.
const (
	FromEither     Evidence = "auto"
	FromSpans      Evidence = "spans"
	FromHistograms Evidence = "histograms"
)

// Config is the configuration of the slo processor and connector.
type Config struct {
	// Policies are the promises to judge requests by.
	Policies []Policy `mapstructure:"policies"`
	// Sources describe systems that have no built-in source.
	Sources []source.Declaration `mapstructure:"sources,omitempty"`
	// Dimensions are the attributes that metrics are grouped by.
	Dimensions []string `mapstructure:"dimensions"`
	// Detail is "verdict", or "full" to stamp each criterion too.
	Detail Detail `mapstructure:"detail"`
	// DeriveTPOT computes server.tpot for each request from its decode time and tokens.
	DeriveTPOT bool `mapstructure:"derive_tpot"`
	// Windows are the lengths over which gauges are computed.
	Windows []time.Duration `mapstructure:"windows"`
	// Lateness is how far before now the windows end.
	Lateness time.Duration `mapstructure:"lateness"`
	// FlushInterval is the time between two exports of the metrics.
	FlushInterval time.Duration `mapstructure:"flush_interval"`
	// Temporality is "cumulative" or "delta".
	Temporality Temporality `mapstructure:"temporality"`
	// Evidence is "auto", "spans" or "histograms": where slo.offered.requests takes finished requests from.
	Evidence Evidence `mapstructure:"evidence"`
	// StaleMarkers ends a series with a point that has no value.
	StaleMarkers bool `mapstructure:"stale_markers"`
	// ZeroHold is how long a new group's cumulative counters stay at zero, and an exemplar stays on its counter.
	ZeroHold time.Duration `mapstructure:"zero_hold"`
	// CardinalityLimit is the number of groups beyond which requests go to an overflow group.
	CardinalityLimit int `mapstructure:"cardinality_limit"`
	// ExpectEngines tells that this Collector is meant to get engines' metrics, so that it is not OK without them.
	ExpectEngines bool `mapstructure:"expect_engines"`
	// StallAfter is how long an engine may hold requests and count no token before it is stalled.
	StallAfter time.Duration `mapstructure:"stall_after"`
	// RetireAfter is how long a group whose engines are all gone stays in an outage.
	RetireAfter time.Duration `mapstructure:"retire_after"`
	// IgnoreStopped leaves stop buttons out of both bounds.
	IgnoreStopped bool `mapstructure:"ignore_stopped"`
	// Prefill selects the engines that only prefill, as a policy's match does.
	Prefill map[string][]string `mapstructure:"prefill,omitempty"`
	// Dedupe makes a span that is sent twice count once.
	Dedupe Dedupe `mapstructure:"dedupe"`
	// Join bounds the wait of a client request for its server span.
	Join Join `mapstructure:"join"`
	// Storage names the storage extension that keeps counts across restarts.
	Storage *component.ID `mapstructure:"storage"`
	// Status is the server of the status page, which is off unless it is set.
	Status configoptional.Optional[confighttp.ServerConfig] `mapstructure:"status"`
}

// Policy is a policy, inline or from a file, and the requests that it applies to.
type Policy struct {
	// Name labels the policy's stamps and metrics.
	Name string `mapstructure:"name,omitempty"`
	// AttainmentTarget is the share of requests that must meet every criterion.
	AttainmentTarget *float64 `mapstructure:"attainment_target,omitempty"`
	// Criteria are the limits, by key.
	Criteria map[string]Criterion `mapstructure:"criteria,omitempty"`
	// File is a stormlog.infer.slo document that stands for the three fields above.
	File string `mapstructure:"file,omitempty"`
	// Match requires each attribute to have one of the values.
	Match map[string][]string `mapstructure:"match,omitempty"`
	// Conditions are OTTL span conditions, of which one must hold.
	Conditions []string `mapstructure:"conditions,omitempty"`
}

// Criterion is a limit on one latency.
type Criterion struct {
	// Max is the greatest value that passes.
	Max time.Duration `mapstructure:"max"`
	// PerInputToken and PerOutputToken are added to Max for each of a request's tokens.
	PerInputToken  time.Duration `mapstructure:"per_input_token,omitempty"`
	PerOutputToken time.Duration `mapstructure:"per_output_token,omitempty"`
	// AttainmentTarget is the share of requests that must pass this criterion alone.
	AttainmentTarget *float64 `mapstructure:"attainment_target,omitempty"`

	// inMinutes is true if Max was written in minutes, as in 500m, which may be a slip for 500ms.
	inMinutes bool
}

// Dedupe bounds the memory of spans that were counted.
type Dedupe struct {
	Enabled bool `mapstructure:"enabled"`
	// Horizon is how long a span is remembered.
	Horizon time.Duration `mapstructure:"horizon"`
	// MaxSpans is how many of the latest spans are remembered.
	MaxSpans int `mapstructure:"max_spans"`
}

// Join bounds the requests that wait for more evidence.
type Join struct {
	Timeout    time.Duration `mapstructure:"timeout"`
	MaxPending int           `mapstructure:"max_pending"`
}

// Default returns the default settings, which have no policy.
func Default() *Config {
	return &Config{
		Dimensions:       []string{selector.Model},
		Detail:           DetailVerdict,
		DeriveTPOT:       true,
		Windows:          []time.Duration{5 * time.Minute, time.Hour},
		Lateness:         10 * time.Second,
		FlushInterval:    15 * time.Second,
		Temporality:      Cumulative,
		Evidence:         FromEither,
		StaleMarkers:     true,
		CardinalityLimit: 1000,
		StallAfter:       30 * time.Second,
		RetireAfter:      24 * time.Hour,
		Dedupe:           Dedupe{Enabled: true, Horizon: 10 * time.Minute, MaxSpans: 1_000_000},
		Join:             Join{Timeout: 15 * time.Second, MaxPending: 100_000},
		Status:           configoptional.Default(defaultStatus()),
	}
}

func defaultStatus() confighttp.ServerConfig {
	server := confighttp.NewDefaultServerConfig()
	server.NetAddr.Endpoint = "127.0.0.1:8890"
	server.ReadHeaderTimeout, server.ReadTimeout = 10*time.Second, 10*time.Second
	return server
}

// Quiet is how long to wait for the rest of something that arrives in pieces.
// Five seconds is how often OpenTelemetry's SDKs export; who flushes faster gets answers sooner.
func Quiet(c *Config) time.Duration { return min(max(c.FlushInterval, time.Second), 5*time.Second) }
