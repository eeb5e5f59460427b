package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// Table writes an indented table whose cells end in tabs, for a tabwriter.
func Table(w io.Writer, t *view.Table) {
	for _, row := range slices.Concat([][]string{t.Headings}, t.Rows) {
		cells := make([]string, len(row))
		for i := range row {
			cells[i] = Text(row[i])
		}
		fmt.Fprintln(w, "  "+strings.Join(cells, "\t"))
	}
	Sentences(w, 2, strings.SplitAfter(t.Note, ". ")...)
}
