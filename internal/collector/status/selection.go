package status

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// selection is what a reader wants on the page.
type selection struct {
	filter string
	// keep has the ids of the groups that the reader is looking at. They stay when they are no longer among the worst.
	keep []string
}

func (s selection) keeps(id string) bool { return slices.Contains(s.keep, id) }

func (s selection) hasText(name string) bool {
	return strings.Contains(strings.ToLower(name), strings.ToLower(s.filter))
}

// matches looks for the filter in the names of a group, its policy and its replicas.
func (s selection) matches(p *Policy, g *assess.Group) bool {
	return s.filter == "" || s.hasText(p.Name+" "+g.Name) || slices.ContainsFunc(p.replicas(g), func(r tally.Replica) bool { return s.hasText(r.Name) })
}

// groupID stays the same when a group of engines gets its first spans.
func (s *Source) groupID(p *Policy, g *assess.Group) string {
	// Engines that lack a dimension have a row of their own, beside any spans with the same key.
	apart := g.Requests == nil && len(assess.Attributes(g.Key, s.Config.Dimensions)) < len(s.Config.Dimensions)
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%q %q %t", p.Name, g.Key, apart)
	return fmt.Sprintf("group-%x", hash.Sum64())
}
