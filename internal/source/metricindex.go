package source

import (
	"cmp"
	"slices"
	"strings"
)

// metricPrefixes lists every way in which a source's names may start.
func (s *Source) metricPrefixes() []string {
	if len(s.prefixes) == 0 {
		return []string{""}
	}
	prefixes := slices.Clone(s.prefixes)
	for _, prefix := range s.prefixes {
		// Some exporters escape the colon.
		prefixes = append(prefixes, strings.ReplaceAll(prefix, ":", "_"))
	}
	return prefixes
}

func (c *Catalog) addMetrics(s *Source) {
	prefixes := s.metricPrefixes()
	for _, prefix := range prefixes {
		if prefix != "" {
			c.prefixes = append(c.prefixes, prefix)
		}
	}
	var ranks [NumRoles]int
	for _, row := range s.metrics {
		rank := ranks[row.role]
		ranks[row.role]++
		for _, prefix := range prefixes {
			for name, part := range row.spellings(s.Relayed) {
				c.addMetric(prefix+name, &Metric{
					Source: s, Role: row.role, Part: part, Rank: rank, Repeats: max(1, row.repeats),
					PerSecond: cmp.Or(row.perSecond, 1), Shared: s == server, AnyEnding: row.anyEnding, roleOf: row.roleOf,
				})
			}
		}
	}
}

// addMetric puts a source's meaning of a name after those of the sources before it.
func (c *Catalog) addMetric(name string, added *Metric) {
	last := c.metrics[name]
	if last == nil {
		c.metrics[name] = added
		return
	}
	for last.next != nil {
		last = last.next
	}
	if last.Source != added.Source {
		last.next = added
	}
}

// IsSign reports whether the metric identifies its scrape's source, and so must be kept beside those that are read.
func (c *Catalog) IsSign(name string) bool {
	return slices.ContainsFunc(c.sources, func(s *Source) bool { return slices.Contains(s.Labels.signs, name) })
}

// Metric returns nil for a name that no source's table has. It goes by the name alone; Scrape.Metric also finds the right source.
func (c *Catalog) Metric(name string) *Metric { return c.metrics[name] }

// IsEngineMetric reports whether text starts as some engine's metrics do, be it one that is read or not.
func (c *Catalog) IsEngineMetric(text string) bool {
	return slices.ContainsFunc(c.prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// Has reports whether the source has a metric of the role.
func (s *Source) Has(role Role) bool {
	return slices.ContainsFunc(s.metrics, func(row metricName) bool { return row.role == role })
}
