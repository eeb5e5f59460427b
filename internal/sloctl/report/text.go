package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// Text writes a short report for a terminal. Input names what was judged.
func Text(w io.Writer, input string, evaluations []*eval.Evaluation) error {
	out, subjects := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), worstFirst(evaluations)
	terminal.Heading(out, newHeading(input, evaluations, subjects))
	if len(subjects) > 1 {
		fmt.Fprintln(out)
		terminal.Table(out, standingsTable(subjects, GroupWord(evaluations)))
	}
	explained := map[string]bool{}
	for _, s := range subjects {
		d := detailsOf(s, subjects)
		if note := d.Criteria.Note; explained[note] {
			d.Criteria.Note = ""
		} else {
			explained[note] = true
		}
		writeDetails(out, s.Evaluation, d)
	}
	return out.Flush()
}

func writeDetails(w io.Writer, e *eval.Evaluation, d details) {
	fmt.Fprintln(w)
	if d.Title != "" {
		fmt.Fprintln(w, d.Title)
	}
	for _, f := range d.Figures {
		fmt.Fprintf(w, "  %s\t%s\t%s\n", f.Name, f.Value, f.Note)
	}
	if len(d.Advice) > 0 {
		fmt.Fprintf(w, "\n  %s\n", strings.Join(d.Advice, "\n  "))
	}
	writeList(w, "Incidents, costliest first", incidentLines(e))
	if hidden := hiddenIncidents(e); hidden != "" {
		fmt.Fprintf(w, "\n  %s\n", hidden)
	}
	for _, table := range []*view.Table{d.Criteria, d.Replicas} {
		if table != nil {
			fmt.Fprintln(w)
			terminal.Table(w, table)
		}
	}
	var causes []string
	for _, c := range e.Causes() {
		causes = append(causes, fmt.Sprint(c.Cause, " ", count(c.Count)))
	}
	if len(causes) > 0 {
		fmt.Fprintf(w, "\n  Misses by cause: %s\n", strings.Join(causes, ", "))
	}
	writeList(w, "What the misses share", d.Shared)
}

func writeList(w io.Writer, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(w, "\n  %s:\n    %s\n", title, strings.Join(lines, "\n    "))
	}
}
