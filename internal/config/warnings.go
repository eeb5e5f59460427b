package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/otlptranslator"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// Warnings lists the settings that are valid but probably not meant, each with its fix. It is no method, since Config is public.
func Warnings(c *Config) []string {
	warnings := labelClashes(c.Dimensions)
	for i, d := range c.Sources {
		for _, key := range d.Unused() {
			warnings = append(warnings, fmt.Sprintf("%s: %s is not read at the client boundary: remove it, or write boundary: server", describeItem("sources", i, d.Name), key))
		}
	}
	for i, p := range c.Policies {
		for _, key := range slices.Sorted(maps.Keys(p.Criteria)) {
			if limit := p.Criteria[key]; limit.inMinutes && limit.Max >= implausibleLimit(key) {
				warnings = append(warnings, fmt.Sprintf("%s: criteria: %s: %dm is %[3]d minutes: write %[3]dms for milliseconds, or %ds if minutes are meant",
					p.describe(i), key, limit.Max/time.Minute, limit.Max/time.Second))
			}
		}
	}
	return warnings
}

// implausibleLimit is where a number of minutes is more likely a number of milliseconds.
func implausibleLimit(key string) time.Duration {
	switch {
	case strings.Contains(key, "e2e"):
		return 100 * time.Minute
	case strings.HasSuffix(key, "tpot"), strings.HasSuffix(key, "itl"):
		return time.Minute
	default:
		return 10 * time.Minute
	}
}

// labelClashes finds the dimensions whose Prometheus label is taken. Other backends can tell them apart, so they are no error.
func labelClashes(dimensions []string) (warnings []string) {
	namer, takenBy := otlptranslator.LabelNamer{}, map[string]string{}
	for _, label := range []string{"job", "instance", "otel_scope_name", "otel_scope_version", "otel_scope_schema_url"} {
		takenBy[label] = "the exporter's own"
	}
	for _, key := range metrics.Keys {
		label, _ := namer.Build(key) // These are all valid.
		takenBy[label] = fmt.Sprintf("that of the attribute %q", key)
	}
	for _, name := range dimensions {
		label, err := namer.Build(selector.Exported(name))
		var fault string
		switch {
		case err != nil || strings.HasPrefix(label, "__"):
			fault = "cannot be a Prometheus label"
		case takenBy[label] != "":
			fault = fmt.Sprintf("becomes the Prometheus label %s, which is also %s", label, takenBy[label])
		default:
			takenBy[label] = fmt.Sprintf("that of the dimension %q", name)
			continue
		}
		warnings = append(warnings, fmt.Sprintf("dimensions: %q %s, so the prometheus exporter drops or mixes up the metrics: "+
			"remove it, or copy it to another name with the transform processor and list that name", name, fault))
	}
	return warnings
}
