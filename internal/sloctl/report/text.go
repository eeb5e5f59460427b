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

// Text writes a short report for a terminal.
func Text(w io.Writer, evaluations []*eval.Evaluation) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, e := range evaluations {
		if i > 0 {
			fmt.Fprintln(table)
		}
		fmt.Fprintln(table, strings.TrimSuffix("Policy "+e.Policy.Name+": "+terminal.Text(Scope(e)), ": "))
		if e.Period.End != 0 {
			fmt.Fprintln(table, "  Period: "+periodText(e.Period))
		}
		for _, f := range figures(e) {
			fmt.Fprintf(table, "  %s\t%s\t%s\n", f.Name, f.Value, f.Note)
		}
		fmt.Fprintln(table)
		if sentences := advice(e); len(sentences) > 0 {
			fmt.Fprintf(table, "  %s\n\n", strings.Join(sentences, "\n  "))
		}
		for _, row := range append([][]string{criterionHeadings}, criterionRows(e)...) {
			fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
		}
		if replicas := view.ReplicaTable(view.Replicas(e.Replicas)); replicas != nil {
			fmt.Fprintln(table)
			terminal.Table(table, replicas)
		}
		var causes []string
		for _, c := range e.Causes() {
			causes = append(causes, fmt.Sprint(c.Cause, " ", count(c.Count)))
		}
		if len(causes) > 0 {
			fmt.Fprintf(table, "\n  Misses by cause: %s\n", strings.Join(causes, ", "))
		}
		if lines := incidentLines(e); len(lines) > 0 {
			fmt.Fprintf(table, "\n  Incidents, costliest first:\n    %s\n", strings.Join(lines, "\n    "))
		}
		if hidden := hiddenIncidents(e); hidden != "" {
			fmt.Fprintf(table, "\n  %s\n", hidden)
		}
		if sentences := whatMissesShare(e); len(sentences) > 0 {
			fmt.Fprintf(table, "\n  What the misses share:\n    %s\n", strings.Join(sentences, "\n    "))
		}
	}
	return table.Flush()
}
