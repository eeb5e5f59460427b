package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/charts"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

func plain(v float64) string { return numbers.Decimals(v, 3) }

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

func attainmentChart(e *eval.Evaluation, t *timeAxis) *charts.Chart {
	// The axis reaches only as far down as it must, or a month near its target would be a flat line.
	lowest := min(0.99, cmp.Or(e.Policy.Target, 1))
	for _, m := range t.bins {
		if judged(m)+unserved(m) > 0 {
			lowest = min(lowest, m.Met/(judged(m)+unserved(m)))
		}
	}
	note := "Share of requests served within the limits, by when they ended."
	if stopped, _ := e.Stopped(); stopped > 0 {
		note += " Stop buttons are left out."
	}
	c := t.chart("Attainment over time", note, 100*lowest, 100, func(v float64) string { return plain(v) + "%" })
	for _, m := range t.bins {
		if m.Unknown > 0 {
			c.Box("unknown", "unknown: the band between the bounds", t.at(m.Start), t.at(m.Start+t.step), 100*m.Met/judged(m), 100*(m.Met+m.Unknown)/judged(m), count(m.Unknown)+" unknown")
		}
	}
	if e.Policy.Target != 0 {
		c.Target("target "+numbers.Target(e.Policy.Target), 0, 100*e.Policy.Target, c.XMax, 100*e.Policy.Target)
	}
	if e.Population != eval.EngineMetrics && e.Engines != nil && e.Engines.Offered() > e.Engines.Ended() && len(t.scrapes) > 2 {
		xs, ys := t.series(func(m eval.Moment) float64 { return 100 * m.Met / (judged(m) + unserved(m)) })
		c.Line("bad", "of offered (an estimate at each step)", xs, ys)
	}
	xs, ys := t.series(func(m eval.Moment) float64 { return 100 * m.Met / judged(m) })
	c.Line("good", map[string]string{eval.Offered: "of offered", eval.EngineMetrics: "of offered", eval.EngineFinished: "of finished"}[e.Population], xs, ys)
	return c
}

func outcomesOf(m eval.Moment) charts.Outcomes {
	return charts.Outcomes{Met: m.Met, Unknown: m.Unknown, Missed: m.Missed, Lost: unserved(m), Stopped: m.Stopped}
}

func goodputChart(t *timeAxis) *charts.Chart {
	seconds, top := time.Duration(t.step).Seconds(), 0.0
	for _, m := range t.bins {
		top = max(top, outcomesOf(m).Total()/seconds)
	}
	c := t.chart("Goodput and losses", "Requests a second, by when they ended or a scrape showed them lost. "+view.Explain("goodput"), 0, top, plain)
	for _, m := range t.bins {
		c.OutcomeBar(t.at(m.Start), t.at(m.Start+t.step), seconds, outcomesOf(m))
	}
	return c
}

func loadChart(t *timeAxis) *charts.Chart {
	var xs, running, waiting []float64
	for _, m := range t.scrapes {
		xs, running, waiting = append(xs, t.at(m.Start)), append(running, m.Running/m.Samples), append(waiting, m.Waiting/m.Samples)
	}
	c := t.chart("Engine load", "Requests in the engines at each scrape.", 0, max(slices.Max(running), slices.Max(waiting)), plain)
	c.Line("neutral", "running", xs, running)
	c.Line("warn", "waiting", xs, waiting)
	return c
}

// latencyChart returns nil for a criterion with no values.
func latencyChart(e *eval.Evaluation, criterion int) *charts.Chart {
	const bars = 40
	limit, cells := e.Policy.Criteria[criterion].MaxMS, e.Latencies[criterion].Cells()
	if len(cells) == 0 || limit > math.MaxFloat32 {
		return nil
	}
	// A far outlier goes into the last bar, and the limit is always the edge of one.
	top := max(limit*1.1, min(cells[len(cells)-1].MaxMS, limit*20))
	width := limit / math.Ceil(limit/top*bars)
	heights := make([]float64, int(math.Ceil(top/width)))
	for _, cell := range cells {
		heights[int(min(max(0, math.Ceil(cell.MaxMS/width-1e-9)-1), float64(len(heights)-1)))] += cell.Weight
	}
	note := "Requests by " + view.Measure(e.Policy.Criteria[criterion].Key) + ", in ms."
	if e.Policy.Criteria[criterion].Scales() {
		note += " Each one's allowance for its tokens is taken off."
	}
	if cells[len(cells)-1].MaxMS > top {
		note += " The last bar holds all up to " + measured(cells[len(cells)-1].MaxMS) + "."
	}
	c := charts.New(e.Policy.Criteria[criterion].Key.String(), note, width*float64(len(heights)), slices.Max(heights), plain, plain)
	for i, height := range heights {
		from, class, outcome := float64(i)*width, "good", judge.Pass
		if from+width/2 > limit {
			class, outcome = "warn", judge.Fail
		}
		c.Box(class, outcome.String(), from+width/12, from+width*11/12, 0, height, fmt.Sprintf("%s up to %s", count(height), measured(from+width)))
	}
	c.Target("limit "+milliseconds(limit), limit, 0, limit, c.YMax)
	return c
}
