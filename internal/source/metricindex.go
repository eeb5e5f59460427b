package source

import (
	"cmp"
	"slices"
	"strings"
)

func (c *Catalog) addMetrics(s *Source) {
	prefixes := slices.Clone(s.prefixes)
	for _, prefix := range s.prefixes {
		// Some exporters escape the colon.
		prefixes = append(prefixes, strings.ReplaceAll(prefix, ":", "_"))
	}
	if s != server {
		c.prefixes = append(c.prefixes, prefixes...)
	}
	var ranks [NumRoles]int
	for _, row := range s.metrics {
		rank := ranks[row.role]
		ranks[row.role]++
		for _, prefix := range prefixes {
			for name, part := range row.spellings(s.Relayed) {
				if c.metrics[prefix+name] == nil {
					c.metrics[prefix+name] = &Metric{
						Source: s, Role: row.role, Part: part, Rank: rank, Repeats: max(1, row.repeats),
						PerSecond: cmp.Or(row.perSecond, 1), Shared: s == server, roleOf: row.roleOf,
					}
				}
			}
		}
	}
}

// Metric returns nil for a name that no source's table has.
func (c *Catalog) Metric(name string) *Metric { return c.metrics[name] }

// IsEngineMetric tells whether text starts as some engine's metrics do, be it one that is read or not.
func (c *Catalog) IsEngineMetric(text string) bool {
	return slices.ContainsFunc(c.prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
