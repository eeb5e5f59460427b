package compare

import (
	_ "embed"
	"io"

	"github.com/otelcol-slo/otelcol-slo/internal/charts"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

//go:embed page.html
var pageText string

var page = charts.NewPage(pageText)

// maxCharts keeps a page of many groups small enough to open. The rest have their tables.
const maxCharts = 150

// chartSteps is how many segments a curve has.
const chartSteps = 200

type section struct {
	Title, Verdict, OldRequests, NewRequests string
	Sentences, Warnings                      []string
	Rows                                     [][]string
	Charts                                   []*charts.Chart
}

// HTML writes one page that needs no network and no script. The notes are the warnings about the input.
func HTML(w io.Writer, comparisons []*Comparison, oldName, newName string, notes []string) error {
	var sections []section
	var drawn int
	for _, c := range comparisons {
		s := section{
			Title: c.Title(), Verdict: c.Verdict.String(), Sentences: c.sentences(), Warnings: c.Warnings,
			OldRequests: numbers.Decimals(requestsOf(c.Old), 1), NewRequests: numbers.Decimals(requestsOf(c.New), 1),
		}
		for _, f := range c.Figures {
			s.Rows = append(s.Rows, f.cells())
		}
		for _, o := range c.overlays {
			if drawn++; drawn <= maxCharts {
				s.Charts = append(s.Charts, o.chart())
			}
		}
		sections = append(sections, s)
	}
	return page.Execute(w, struct {
		Old, New, Overall, Counts, Legend string
		Headings, Notes                   []string
		Sections                          []section
	}{oldName, newName, Overall(comparisons).Verdict.String(), countVerdicts(comparisons), legend, headings, notes, sections})
}

// overlay is one criterion's latencies in both runs.
type overlay struct {
	criterion     policy.Criterion
	before, after distribution
}

func (o overlay) chart() *charts.Chart {
	// A far outlier, or a far limit, would squeeze the curves together.
	const shownShare, nearLimit = 0.995, 1.5
	var top float64
	for _, d := range []distribution{o.before, o.after} {
		if len(d) > 0 {
			top = max(top, d.quantile(shownShare))
		}
	}
	limit := o.criterion.MaxMS
	showLimit := !o.criterion.Scales() && limit <= nearLimit*top
	note := "Share of requests within each latency in ms. Further right is slower."
	if showLimit {
		top = max(top, limit)
	} else if !o.criterion.Scales() {
		note += " The limit of " + latency(limit) + " ms is off the chart."
	}
	c := charts.New(o.criterion.Key.String(), note, top, 100, latency, func(v float64) string { return numbers.Decimals(v, 0) + "%" })
	draw := func(class, label string, d distribution) {
		var xs, ys []float64
		for _, p := range d {
			if ms := float64(p.value); ms <= c.XMax {
				xs = append(xs, ms)
				ys = append(ys, 100*float64(p.reached))
			}
		}
		c.Line(class, label, xs, ys)
	}
	draw("neutral", "old", o.before)
	draw("warn", "new", o.after)
	if showLimit {
		c.Target("limit "+latency(limit)+" ms", limit, 0, limit, c.YMax)
	}
	return c
}
