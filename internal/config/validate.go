package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

const (
	maxDimensions = 16
	maxWindows    = 8
	minWindow     = time.Second
	maxWindow     = 7 * day
	// maxLatenessRatio bounds the buckets that wait to enter a window.
	maxLatenessRatio = 100
	maxDedupeSpans   = 100_000_000
)

// Validate reports every mistake in the settings, and the first in the policies.
func (c *Config) Validate() error {
	_, err := Compile(c, zap.NewNop())
	_, sourcesErr := c.compileSources()
	errs := []error{err, sourcesErr, CheckDimensions(c.Dimensions), c.checkWindows()}
	if err := CheckMatch(c.Prefill); err != nil {
		errs = append(errs, fmt.Errorf("prefill: %w", err))
	}
	for _, check := range []struct {
		ok  bool
		fix string
	}{
		{c.Detail == DetailVerdict || c.Detail == DetailFull, "detail: write verdict or full"},
		{c.Temporality == Cumulative || c.Temporality == Delta, "temporality: write cumulative or delta"},
		{slices.Contains([]Evidence{FromEither, FromSpans, FromHistograms}, c.Evidence), "evidence: write auto, spans or histograms"},
		{c.Lateness >= 0 && c.Lateness <= maxWindow, "lateness: give a duration from 0s to 7d"},
		{c.FlushInterval >= time.Millisecond, "flush_interval: give a duration of 1ms or more, such as 15s"},
		{c.ZeroHold >= 0, "zero_hold: give a duration of 0s or more"},
		{c.StallAfter > 0, "stall_after: give a duration above 0s, such as 30s"},
		{c.RetireAfter > 0, "retire_after: give a duration above 0s, such as 24h"},
		{c.CardinalityLimit > 0, "cardinality_limit: give a number of groups above 0"},
		{!c.Dedupe.Enabled || c.Dedupe.Horizon > 0, "dedupe.horizon: give a duration above 0s, or set dedupe.enabled to false"},
		{
			!c.Dedupe.Enabled || (c.Dedupe.MaxSpans > 0 && c.Dedupe.MaxSpans <= maxDedupeSpans),
			fmt.Sprintf("dedupe.max_spans: give a number from 1 to %d, or set dedupe.enabled to false", maxDedupeSpans),
		},
		{c.Join.Timeout > 0, "join.timeout: give a duration above 0s"},
		{c.Join.MaxPending > 0, "join.max_pending: give a number above 0"},
		{!c.Status.HasValue() || len(c.Windows) > 0, "status: the page shows the shortest window, so give windows at least one"},
		{!c.Status.HasValue() || c.Status.Get().NetAddr.Endpoint != "", "status.endpoint: give an address, such as 127.0.0.1:8890"},
	} {
		if !check.ok {
			errs = append(errs, errors.New(check.fix))
		}
	}
	return errors.Join(errs...)
}

// CheckDimensions refuses a list that would give points clashing attributes.
func CheckDimensions(dimensions []string) error {
	if len(dimensions) > maxDimensions {
		return fmt.Errorf("dimensions: %d are given, and the limit is %d", len(dimensions), maxDimensions)
	}
	for i, name := range dimensions {
		switch {
		case name == "":
			return errors.New("dimensions: remove the empty name")
		case slices.ContainsFunc(dimensions[:i], func(other string) bool { return selector.Exported(other) == selector.Exported(name) }):
			return fmt.Errorf("dimensions: %q is given twice: keep one", name)
		case isOurs(name):
			return fmt.Errorf("dimensions: %q is an attribute that this component writes: remove it", name)
		}
	}
	return nil
}

func isOurs(name string) bool {
	switch name {
	case "gen_ai.token.type", "otel.metric.overflow",
		"slo.outcome", "slo.population", "slo.cause", "slo.reason", "slo.window", "slo.bound", "slo.verdict", "slo.abandoned.kind":
		return true
	}
	return slices.ContainsFunc([]string{"slo.policy.", "slo.criterion.", "slo.engine."}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
}

func (c *Config) checkWindows() error {
	if len(c.Windows) > maxWindows {
		return fmt.Errorf("windows: %d are given, and the limit is %d", len(c.Windows), maxWindows)
	}
	for i, length := range c.Windows {
		if err := c.checkWindow(length); err != nil {
			return fmt.Errorf("windows: %s: %w", FormatWindow(length), err)
		}
		if slices.Contains(c.Windows[:i], length) {
			return fmt.Errorf("windows: %s is given twice: keep one", FormatWindow(length))
		}
	}
	return nil
}

func (c *Config) checkWindow(length time.Duration) error {
	if length < minWindow || length > maxWindow {
		return errors.New("give a window from 1s to 7d")
	}
	if c.Lateness > maxLatenessRatio*length {
		return fmt.Errorf("lateness may be at most %d times a window: lengthen the window or shorten lateness", maxLatenessRatio)
	}
	return nil
}
