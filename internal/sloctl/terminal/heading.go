package terminal

import (
	"fmt"
	"io"

	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// Heading opens a command's text with its answer.
func Heading(w io.Writer, h view.Heading) {
	fmt.Fprintln(w, Text(h.Answer))
	for _, sentence := range h.Next {
		fmt.Fprintln(w, Text(sentence))
	}
	gap := "\n"
	for _, f := range h.Facts {
		if f.Value != "" {
			fmt.Fprintln(w, gap+Text(f.Label+": "+f.Value))
			gap = ""
		}
	}
}
