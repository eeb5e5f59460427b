package view

import (
	_ "embed"
	"io"

	"github.com/otelcol-slo/otelcol-slo/internal/charts"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capacity"
)

//go:embed page.html
var pageText string

var page = charts.NewPage(pageText)

type section struct {
	Title                 string
	Figures               []figure
	Charts                []*charts.Chart
	Headings, Assumptions []string
	Curve                 [][]string
}

// HTML writes one page that needs no network and no script.
func HTML(w io.Writer, results []*capacity.Result, rate float64, warnings []string) error {
	sections := make([]section, len(results))
	for i, r := range results {
		sections[i] = section{title(r), figures(r, rate), nil, curveHeadings, r.Assumptions, curveRows(r)}
		if r.Unmeasurable == "" {
			sections[i].Charts = []*charts.Chart{rateChart(r), inFlightChart(r)}
		}
	}
	return page.Execute(w, struct {
		Sections []section
		Warnings []string
	}{sections, warnings})
}

func attainmentChart(title, note string, top, target float64) *charts.Chart {
	c := charts.New(title, note, top, 1, number, numbers.WholePercent)
	c.Target("target", 0, target, c.XMax, target)
	return c
}

// marks draws each point as a small box, which is taller where verdicts are unknown.
func marks(c *charts.Chart, points []capacity.Point, unit string) {
	const halfWidth, halfHeight = 0.006, 0.016
	for _, p := range points {
		bottom := max(0, min(p.Lower, 1-halfHeight)-halfHeight)
		c.Box("neutral", "seen", max(0, p.Load-halfWidth*c.XMax), p.Load+halfWidth*c.XMax, bottom, max(p.Upper, halfHeight)+halfHeight,
			attainment(p)+" of "+numbers.Decimals(p.Requests, 0)+" requests at "+number(p.Load)+unit)
	}
}

func rateChart(r *capacity.Result) *charts.Chart {
	top := r.Busiest.Rate
	for _, p := range r.ByRate {
		top = max(top, p.Load)
	}
	c := attainmentChart("Attainment against load", "Requests a second at one engine. The marks are steady stretches of the run; the line is that rate kept up.", top, r.Policy.Target)
	var rates, lowers, uppers []float64
	for _, p := range r.Fitted {
		rates, lowers, uppers = append(rates, p.Load), append(lowers, p.Lower), append(uppers, p.Upper)
	}
	c.Line("unknown", "at worst", rates, lowers)
	c.Line("good", "kept up", rates, uppers)
	for _, bound := range []*float64{r.Lower, r.Upper} {
		if bound != nil {
			c.Line("warn", "bounds", []float64{*bound, *bound}, []float64{0, 1})
		}
	}
	if r.Rate != nil {
		c.Line("bad", "capacity", []float64{*r.Rate, *r.Rate}, []float64{0, 1})
	}
	marks(c, r.ByRate, " req/s")
	return c
}

func inFlightChart(r *capacity.Result) *charts.Chart {
	c := attainmentChart("Attainment against requests in flight", "By how many requests were running or waiting at the engine when each one arrived.",
		r.ByInFlight[len(r.ByInFlight)-1].Load, r.Policy.Target)
	if inFlight := r.InFlight(); inFlight != nil {
		c.Line("bad", "autoscaler's target", []float64{*inFlight, *inFlight}, []float64{0, 1})
	}
	marks(c, r.ByInFlight, " in flight")
	return c
}
