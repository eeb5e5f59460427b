package report

import (
	_ "embed"
	"io"

	"github.com/otelcol-slo/otelcol-slo/internal/charts"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

//go:embed page.html
var pageText string

var page = charts.NewPage(pageText)

// maxCharted keeps a page of many groups small enough to open. The rest have their tables.
const maxCharted = 50

type section struct {
	Policy, Scope, Digest, Period, Gate string
	Figures                             []figure
	Advice, Shared, Headings            []string
	Criteria                            [][]string
	Replicas                            *view.Table
	Charts                              []*charts.Chart
	Causes                              []bar
	Worst                               []worstRow
}

type worstRow struct{ ID, TraceID, Cause, Criterion, Value, Ratio string }

// HTML writes one page that needs no network and no script.
func HTML(w io.Writer, evaluations []*eval.Evaluation, warnings []string) error {
	sections := make([]section, len(evaluations))
	subjects := worstFirst(evaluations)
	for i, subject := range subjects {
		e := subject.Evaluation
		s := section{
			Policy: e.Policy.Name, Scope: terminal.Text(Scope(e)), Digest: e.Policy.Digest()[:12], Period: periodText(e.Period), Gate: e.Gate().String(),
			Figures: figures(e), Advice: advice(e), Shared: whatMissesShare(e), Headings: criterionHeadings, Criteria: criterionRows(e), Causes: causeBars(e), Worst: worstRows(e),
			Replicas: view.ReplicaTable(view.Replicas(e.Replicas)),
		}
		if i < maxCharted {
			s.Charts = chartsOf(e)
		}
		sections[i] = s
	}
	return page.Execute(w, struct {
		Overview overview
		Sections []section
		Warnings []string
	}{newOverview(evaluations, subjects), sections, warnings})
}

func chartsOf(e *eval.Evaluation) (list []*charts.Chart) {
	if t := newTimeAxis(e); t != nil {
		hasShares := t.hasOutcomes && e.Unmeasurable() == ""
		if hasShares {
			list = append(list, attainmentChart(e, t))
		}
		if hasShares && e.Population != eval.EngineMetrics {
			list = append(list, goodputChart(t))
		}
		if len(t.scrapes) > 2 {
			list = append(list, loadChart(t))
		}
	}
	for i := range e.Policy.Criteria {
		if c := latencyChart(e, i); c != nil {
			list = append(list, c)
		}
	}
	return list
}

func worstRows(e *eval.Evaluation) (rows []worstRow) {
	for _, miss := range e.Worst {
		row := worstRow{terminal.Text(selector.Clean(miss.Request.ID)), miss.Request.TraceID.String(), miss.Cause.String(), none, none, none}
		if miss.Ratio > 0 {
			row.Criterion, row.Value = miss.Criterion.Key.String(), measured(miss.Request.Values[miss.Criterion.Key].MS)
			row.Ratio = numbers.Decimals(miss.Ratio, 1) + "×"
		}
		rows = append(rows, row)
	}
	return rows
}
