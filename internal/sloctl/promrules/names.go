package promrules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
)

// dimensionLabels ends with the label that tells the overflow group from the group that has no values.
// A translated name cannot hold a quote or a bracket.
func dimensionLabels(dimensions []string) (labels []string, err error) {
	for _, dimension := range dimensions {
		label, err := promdata.DimensionLabel(dimension)
		name := string(label)
		if strings.EqualFold(name, "inf") || strings.EqualFold(name, "nan") {
			err = errors.New("PromQL reads it as a number")
		}
		if err != nil {
			return nil, fmt.Errorf("dimension %q cannot be a Prometheus label: %w", dimension, err)
		}
		if name != promdata.PolicyLabel && name != promdata.OverflowLabel && !slices.Contains(labels, name) {
			labels = append(labels, name)
		}
	}
	return append(labels, promdata.OverflowLabel), nil
}
