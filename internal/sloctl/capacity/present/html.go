package present

import (
	_ "embed"
	"io"

	"github.com/otelcol-slo/otelcol-slo/internal/charts"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capacity"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

//go:embed page.html
var pageText string

var page = charts.NewPage(pageText)

type section struct {
	details
	Charts []*charts.Chart
}

// HTML writes one page that needs no network and no script.
func (p Report) HTML(w io.Writer, warnings []string) error {
	var sections []section
	for _, r := range p.worstFirst() {
		s := section{details: p.details(r)}
		if r.Unmeasurable == "" {
			s.Charts = []*charts.Chart{rateChart(r), inFlightChart(r)}
		}
		sections = append(sections, s)
	}
	return page.Execute(w, struct {
		Heading  view.Heading
		Sections []section
		Warnings []string
	}{p.heading(), sections, warnings})
}

func attainmentChart(title, note string, top, target float64) *charts.Chart {
	c := charts.New(title, note, top, 1, number, numbers.WholePercent)
	c.Target("target", 0, target, c.XMax, target)
	return c
}

// marks draws each point as a small box, which is taller where verdicts are unknown.
func marks(c *charts.Chart, points []capacity.Point, target float64, unit string) {
	const halfWidth, halfHeight = 0.006, 0.016
	for _, p := range points {
		bottom := max(0, min(p.Lower, 1-halfHeight)-halfHeight)
		c.Box("neutral", "seen", max(0, p.Load-halfWidth*c.XMax), p.Load+halfWidth*c.XMax, bottom, max(p.Upper, halfHeight)+halfHeight,
			attainment(p, target)+" of "+numbers.Count(p.Requests)+" requests at "+number(p.Load)+unit)
	}
}

func rateChart(r *capacity.Result) *charts.Chart {
	top := r.Busiest.Rate
	for _, p := range r.ByRate {
		top = max(top, p.Load)
	}
	const note = "The share of requests within the limits, against the requests a second at one engine. " +
		"The marks are steady stretches of the run, and the lines are what to expect if a rate is kept up."
	c := attainmentChart("Attainment against load", note, top, r.Policy.Target)
	var rates, lowers, uppers []float64
	for _, p := range r.Fitted {
		rates = append(rates, p.Load)
		lowers = append(lowers, p.Lower)
		uppers = append(uppers, p.Upper)
	}
	c.Line("unknown", "at worst", rates, lowers)
	c.Line("good", "expected", rates, uppers)
	for _, bound := range []*float64{r.Lower, r.Upper} {
		if bound != nil {
			c.Line("warn", "bounds", []float64{*bound, *bound}, []float64{0, 1})
		}
	}
	if r.Rate != nil {
		c.Line("bad", "estimate", []float64{*r.Rate, *r.Rate}, []float64{0, 1})
	}
	marks(c, r.ByRate, r.Policy.Target, perSecond)
	return c
}

func inFlightChart(r *capacity.Result) *charts.Chart {
	c := attainmentChart("Attainment against requests in flight", "By how many requests were running or waiting at the engine when each one arrived.",
		r.ByInFlight[len(r.ByInFlight)-1].Load, r.Policy.Target)
	if inFlight := r.InFlight(); inFlight != nil {
		c.Line("bad", "mean at "+inFlightBasis(r), []float64{*inFlight, *inFlight}, []float64{0, 1})
	}
	marks(c, r.ByInFlight, r.Policy.Target, " in flight")
	return c
}
