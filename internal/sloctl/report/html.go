package report

import (
	_ "embed"
	"io"
	"math"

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
	details
	Digest string
	Charts []*charts.Chart
	Worst  *view.Table
}

// HTML writes one page that needs no network and no script. Input names what was judged.
func HTML(w io.Writer, input string, evaluations []*eval.Evaluation, warnings []string) error {
	subjects := worstFirst(evaluations)
	sections := make([]section, len(subjects))
	for i, d := range allDetails(subjects) {
		s := subjects[i]
		sections[i] = section{details: d, Digest: s.Policy.Digest()[:12], Worst: worstRequests(s.Evaluation)}
		if i < maxCharted {
			sections[i].Charts = chartsOf(s.Evaluation)
		}
	}
	return page.Execute(w, struct {
		Heading  view.Heading
		Overview overview
		Sections []section
		Warnings []string
	}{newHeading(input, evaluations, subjects), newOverview(evaluations, subjects), sections, warnings})
}

// worstRequests returns nil if none missed.
func worstRequests(e *eval.Evaluation) *view.Table {
	if len(e.Worst) == 0 {
		return nil
	}
	t := &view.Table{Title: "Worst requests", Headings: []string{"request", "trace id", "criterion", "value", "of the limit", "cause"}}
	for _, miss := range e.Worst {
		criterion, value, ratio := none, none, none
		if miss.Ratio > 0 {
			criterion, value = miss.Criterion.Key.String(), measured(miss.Request.Values[miss.Criterion.Key].MS)
			ratio = numbers.Decimals(math.Ceil(10*miss.Ratio-1e-9)/10, 1) + "×" // Rounded up, or a near miss would read as 1×.
		}
		t.Rows = append(t.Rows, []string{terminal.Text(selector.Clean(miss.Request.ID)), miss.Request.TraceID.String(), criterion, value, ratio, miss.Cause.String()})
	}
	return t.WithoutEmptyColumns()
}
