package promrules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/otlptranslator"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

const (
	policyLabel   = "slo_policy_name"
	overflowLabel = "otel_metric_overflow"
	boundLabel    = "slo_bound"
)

// labelNamer translates as the Collector's Prometheus exporter does by default.
var labelNamer = otlptranslator.LabelNamer{}

// dimensionLabels ends with the label that tells the overflow group from the group that has no values.
// A translated name cannot hold a quote or a bracket.
func dimensionLabels(dimensions []string) (labels []string, err error) {
	for _, dimension := range dimensions {
		name, err := labelNamer.Build(selector.Exported(dimension))
		if strings.EqualFold(name, "inf") || strings.EqualFold(name, "nan") {
			err = errors.New("PromQL reads it as a number")
		}
		if err != nil {
			return nil, fmt.Errorf("dimension %q cannot be a Prometheus label: %w", dimension, err)
		}
		if name != policyLabel && name != overflowLabel && !slices.Contains(labels, name) {
			labels = append(labels, name)
		}
	}
	return append(labels, overflowLabel), nil
}
