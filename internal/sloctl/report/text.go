package report

import (
	"fmt"
	"io"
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
	for i, d := range allDetails(subjects) {
		writeDetails(out, subjects[i], d)
	}
	return out.Flush()
}

func writeDetails(w io.Writer, s subject, d details) {
	fmt.Fprintln(w)
	if d.Title != "" {
		fmt.Fprintln(w, d.Title)
	}
	for _, f := range d.Figures {
		fmt.Fprintf(w, "  %s\t%s\t%s\n", f.Name, f.Value, f.Note)
	}
	if len(d.Advice) > 0 {
		fmt.Fprintln(w)
		terminal.Sentences(w, 2, d.Advice...)
	}
	writeIncidents(w, s)
	for _, table := range []*view.Table{d.Criteria, d.Replicas} {
		if table != nil {
			fmt.Fprintln(w)
			terminal.Table(w, table)
		}
	}
	if len(d.Causes) > 0 {
		fmt.Fprint(w, "\n  Misses by cause:\n")
	}
	for _, c := range d.Causes {
		fmt.Fprintf(w, "    %s\t%s\n", c.Words, c.Count())
	}
	if len(d.Shared) > 0 {
		fmt.Fprint(w, "\n  What the misses share:\n")
		terminal.Sentences(w, 4, d.Shared...)
	}
}

func writeIncidents(w io.Writer, s subject) {
	cards, more := incidentCards([]subject{s})
	if len(cards) > 0 {
		fmt.Fprint(w, "\n  Incidents, costliest first:\n")
	}
	for _, c := range cards {
		heading := c.Cause + ", " + c.When
		if c.Replicas != "" {
			heading += ", on " + c.Replicas
		}
		terminal.Sentences(w, 4, heading)
		terminal.Sentences(w, 6, c.Evidence, c.Cost, "Try first: "+c.Advice)
	}
	if more > 0 {
		terminal.Sentences(w, 4, moreIncidents(more))
	}
	if hidden := hiddenIncidents(s.Evaluation); hidden != "" {
		fmt.Fprintln(w)
		terminal.Sentences(w, 2, hidden)
	}
}
