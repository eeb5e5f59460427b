package compare

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
)

// Text writes a short report for a terminal.
func Text(w io.Writer, input Input, comparisons []*Comparison) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	terminal.Heading(out, newHeading(input, comparisons))
	var all []details
	for _, c := range slices.SortedStableFunc(slices.Values(comparisons), worstFirst) {
		d := c.details(comparisons)
		all = append(all, d)
		if len(d.Sentences) > 0 {
			fmt.Fprintf(out, "\n%s\n", strings.TrimPrefix(d.Title+"\n  "+strings.Join(d.Sentences, "\n  "), "\n"))
		}
		if d.Table != nil {
			fmt.Fprintln(out)
			terminal.Table(out, d.Table)
		}
	}
	if sentences := legend(all); len(sentences) > 0 {
		fmt.Fprintf(out, "\n%s\n", strings.Join(sentences, "\n"))
	}
	return out.Flush()
}
