package source

import (
	"regexp"
	"slices"
	"strings"
)

// ScrapePattern is a regular expression for a relabelling rule that keeps only the series that are read.
// The Prometheus receiver makes resource and scope attributes of the two _info series, so they stay too.
func (c *Catalog) ScrapePattern() string {
	return namePattern(c.sources, "target_info", "otel_scope_info")
}

// EnginePattern matches the names of the series that are read of engines and gateways.
func (c *Catalog) EnginePattern() string {
	return namePattern(slices.DeleteFunc(slices.Clone(c.sources), func(s *Source) bool { return s == server }))
}

// ServerPattern matches the names that are read only beside those, as other programs have them too.
func ServerPattern() string { return namePattern([]*Source{server}) }

func namePattern(sources []*Source, families ...string) string {
	for _, s := range sources {
		if len(s.metrics) == 0 || s.Relayed {
			continue
		}
		var names []string
		for _, row := range s.metrics {
			names = append(names, row.name)
		}
		families = append(families, anyOf(s.metricPrefixes())+anyOf(names))
		if len(s.Labels.signs) > 0 {
			families = append(families, anyOf(s.Labels.signs))
		}
	}
	return "(" + strings.Join(families, "|") + ")(_total|_created|_bucket|_count|_sum)?"
}

func anyOf(texts []string) string {
	var quoted []string
	for _, text := range texts {
		quoted = append(quoted, regexp.QuoteMeta(text))
	}
	slices.Sort(quoted)
	quoted = slices.Compact(quoted)
	if len(quoted) == 1 {
		return quoted[0]
	}
	return "(" + strings.Join(quoted, "|") + ")"
}
