package report

import (
	"math"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/charts"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// burnDownChart returns nil without a budget, a period or a bound.
func burnDownChart(s subject) *charts.Chart {
	points := s.BurnDown()
	if len(points) == 0 || view.SaysNothing(points[len(points)-1].Left) {
		return nil
	}
	var xs, uppers, lowers []float64
	var bottom, widest float64
	for _, p := range points {
		lower := p.Left.Lower
		if p.Left.NoLower {
			lower = math.NaN()
		} else {
			bottom, widest = min(bottom, lower), max(widest, p.Left.Upper-lower)
		}
		bottom = min(bottom, p.Left.Upper)
		xs = append(xs, time.Duration(p.At-s.Period.Start).Seconds())
		uppers, lowers = append(uppers, p.Left.Upper), append(lowers, lower)
	}
	atEnd := points[len(points)-1].Left
	note := "Left at the end: " + budgetLeft(atEnd) + "."
	if over := overspending(atEnd); over != "" {
		note += " " + view.Sentence(over)
	}
	if s.outcome.MayHideMisses {
		note += " The data may hide misses."
	}
	c := charts.NewOverTime("Error budget: "+s.outcome.Name, note, time.Unix(0, s.Period.Start), s.Period.Length(), 1, numbers.Budget)
	c.SetYAxis(bottom, 1, numbers.Budget)
	c.Target("all spent", 0, 0, c.XMax, 0)
	label := "left"
	if widest > 0 || atEnd.NoLower {
		c.Line("warn", "left at worst", xs, lowers)
		label = "left at best"
	}
	c.Line("good", label, xs, uppers)
	return c
}
