package promdata

import (
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/otlptranslator"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// The labels that the Collectors' metrics have besides their dimensions.
const (
	PolicyLabel   = "slo_policy_name"
	BoundLabel    = "slo_bound"
	OverflowLabel = "otel_metric_overflow"
)

// ScraperLabels differ between two jobs that scrape one endpoint, or between the two servers of a pair.
var ScraperLabels = []model.LabelName{"job", "service", "endpoint", "container", "prometheus", "prometheus_replica", "replica", "__replica__"}

// DimensionLabel translates as the Collector's Prometheus exporter does by default.
func DimensionLabel(dimension string) (model.LabelName, error) {
	var namer otlptranslator.LabelNamer
	name, err := namer.Build(selector.Exported(dimension))
	return model.LabelName(name), err
}

// WithoutScrapers returns the labels that two scrapers of one endpoint share.
func WithoutScrapers(all model.LabelSet) model.LabelSet {
	labels := all.Clone()
	if labels[model.InstanceLabel] != "" {
		maps.DeleteFunc(labels, func(name model.LabelName, _ model.LabelValue) bool { return slices.Contains(ScraperLabels, name) })
	}
	return labels
}

// WithoutExported gives back their names to the labels that clashed with a target's.
func WithoutExported(labels model.LabelSet) model.LabelSet {
	plain := labels.Clone()
	for name, value := range labels {
		if own, found := strings.CutPrefix(string(name), model.ExportedLabelPrefix); found {
			plain[model.LabelName(own)] = value
			delete(plain, name)
		}
	}
	return plain
}
