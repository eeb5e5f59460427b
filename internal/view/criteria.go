package view

import (
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
)

// Criterion is how requests fared against one limit.
type Criterion struct {
	// Key is a name such as "server.ttft", and Limit is as numbers.Limit writes it.
	Key, Limit string
	Attainment *Bounds
	// Target is 0 for none.
	Target float64
	// More has a cell for each further heading.
	More []string
}

// CriteriaTable explains its criteria in its note.
func CriteriaTable(criteria []Criterion, moreHeadings ...string) *Table {
	t := &Table{Title: "Each limit", Headings: slices.Concat([]string{"criterion", "limit", "attainment"}, moreHeadings)}
	var keys []string
	for _, c := range criteria {
		attainment := c.Attainment.Against(c.Target)
		if c.Target != 0 {
			attainment += " (target " + numbers.Target(c.Target) + ")"
		}
		t.Rows = append(t.Rows, slices.Concat([]string{c.Key, c.Limit, attainment}, c.More))
		keys = append(keys, c.Key)
	}
	t.Note = Explain(keys...)
	return t
}
