package compare

import (
	_ "embed"
	"io"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/charts"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

//go:embed page.html
var pageText string

var page = charts.NewPage(pageText)

// maxCharts keeps a page of many groups small enough to open. The rest have their tables.
const maxCharts = 150

// chartSteps is how many segments a curve has.
const chartSteps = 200

type section struct {
	details
	// Legend is in the first section that has a table.
	Legend []string
	Charts []*charts.Chart
}

// HTML writes one page that needs no network and no script.
func HTML(w io.Writer, input Input, comparisons []*Comparison, warnings []string) error {
	var sections []section
	var all []details
	var drawn int
	for _, c := range slices.SortedStableFunc(slices.Values(comparisons), worstFirst) {
		s := section{details: c.details(comparisons)}
		for _, o := range c.overlays {
			if drawn++; drawn <= maxCharts {
				s.Charts = append(s.Charts, o.chart())
			}
		}
		sections = append(sections, s)
		all = append(all, s.details)
	}
	if i := slices.IndexFunc(all, func(d details) bool { return d.Table != nil }); i >= 0 {
		sections[i].Legend = legend(all)
	}
	return page.Execute(w, struct {
		Heading  view.Heading
		Sections []section
		Warnings []string
	}{newHeading(input, comparisons), sections, warnings})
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
	note := "The share of requests against " + view.Measure(o.criterion.Key) + ", in ms. Further right is slower."
	if showLimit {
		top = max(top, limit)
	} else if !o.criterion.Scales() {
		note += " The limit of " + latency(limit) + " ms is off the chart."
	}
	c := charts.New(o.criterion.Key.String(), note, top, 1, latency, numbers.WholePercent)
	draw := func(class, label string, d distribution) {
		var xs, ys []float64
		for _, p := range d {
			if ms := float64(p.value); ms <= c.XMax {
				xs = append(xs, ms)
				ys = append(ys, float64(p.reached))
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
