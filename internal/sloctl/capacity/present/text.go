package present

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
)

// Text writes a short report for a terminal.
func (p Report) Text(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	terminal.Heading(out, p.heading())
	for _, r := range p.worstFirst() {
		d := p.details(r)
		if len(d.Figures) > 0 {
			fmt.Fprintln(out)
		}
		if d.Title != "" {
			fmt.Fprintln(out, d.Title)
		}
		for _, f := range d.Figures {
			fmt.Fprintf(out, "  %s\t%s\t%s\n", f.Name, f.Value, terminal.Text(f.Note))
		}
		if d.Seen != nil {
			fmt.Fprintln(out)
			terminal.Table(out, d.Seen)
			fmt.Fprintf(out, "\n  This assumes:\n  - %s\n", strings.Join(d.Assumptions, "\n  - "))
		}
	}
	return out.Flush()
}
