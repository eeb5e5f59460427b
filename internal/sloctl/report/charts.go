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
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func plain(v float64) string { return numbers.Decimals(v, 3) }

// timeAxis is a run cut into equal steps.
type timeAxis struct {
	start, end, step int64
	bins             []eval.Moment
	// scrapes are the moments with a load.
	scrapes []eval.Moment
	outages []eval.Outage
	// hasOutcomes tells that some moment has a request that was judged.
	hasOutcomes bool
}

func newTimeAxis(e *eval.Evaluation) *timeAxis {
	moments, t := e.Timeline.Moments(), &timeAxis{outages: e.Outages}
	// Enough requests in a step for a share to mean something, and whole scrapes, since lost requests come by scrape.
	requests, scrapes := e.Requests.Total(), []eval.Moment(nil)
	if e.Population == eval.EngineMetrics {
		moments = histogramMoments(e)
		requests, scrapes = e.Engines.Offered(), slices.Clone(moments)
	}
	t.hasOutcomes = len(moments) > 0
	if e.EngineTimeline != nil {
		engine := e.EngineTimeline.Moments()
		t.scrapes = slices.DeleteFunc(slices.Clone(engine), func(m eval.Moment) bool { return m.Samples == 0 })
		if scrapes == nil {
			scrapes = t.scrapes
		}
		for _, m := range engine {
			m.Start-- // A scrape tells of the time before it.
			moments = append(moments, m)
		}
	}
	for _, o := range t.outages { // The axis must reach one that lasts to the end.
		moments = append(moments, eval.Moment{Start: o.Start}, eval.Moment{Start: o.End})
	}
	if len(moments) == 0 {
		return nil
	}
	t.start = moments[0].Start
	end := t.start
	for _, m := range moments {
		t.start, end = min(t.start, m.Start), max(end, m.Start)
	}
	steps := int64(min(48, max(6, requests/12)))
	t.step = max((end-t.start)/steps+1, int64(time.Millisecond))
	if len(scrapes) > 3 {
		spacing := medianSpacing(scrapes)
		t.step = (t.step + spacing - 1) / spacing * spacing
	}
	t.bins = eval.Bin(moments, t.start, t.step, int(max(1, (end-t.start+t.step/2)/t.step)))
	t.end = max(end, t.start+t.step*int64(len(t.bins)))
	return t
}

// histogramMoments turns the bounds of each stretch into outcomes that have the same bounds. They include the lost requests.
func histogramMoments(e *eval.Evaluation) (moments []eval.Moment) {
	for _, s := range e.Stretches() {
		share, found := s.Attainment()
		if requests := s.RequestsOn(s.Basis()); found && requests.Lower > 0 {
			if share.NoLower {
				share.Lower = 0
			}
			met, possible := share.Lower*requests.Upper, share.Upper*requests.Upper
			moments = append(moments, eval.Moment{Start: s.Start + (s.End-s.Start)/2, Met: met, Unknown: possible - met, Missed: requests.Upper - possible})
		}
	}
	return moments
}

// medianSpacing is not moved by a gap.
func medianSpacing(moments []eval.Moment) int64 {
	var spacings []int64
	for i, m := range moments[1:] {
		spacings = append(spacings, m.Start-moments[i].Start)
	}
	slices.Sort(spacings)
	return max(1, spacings[len(spacings)/2])
}

func (t *timeAxis) at(nanos int64) float64 { return time.Duration(nanos - t.start).Seconds() }

func (t *timeAxis) chart(title, note string, yBottom, yTop float64, yLabel func(float64) string) *charts.Chart {
	start := time.Unix(0, t.start)
	c := charts.NewOverTime(title, note+" Times are "+start.Format("MST")+".", start, time.Duration(t.end-t.start), yTop, yLabel)
	c.SetYAxis(yBottom, yTop, yLabel)
	for _, o := range t.outages {
		c.Outage(t.at(o.Start), t.at(o.End), "no engine served for "+count(o.Seconds())+" s")
	}
	return c
}

// series returns the middle of each step, and a figure for it.
func (t *timeAxis) series(figure func(m eval.Moment) float64) (xs, ys []float64) {
	for _, m := range t.bins {
		xs, ys = append(xs, t.at(m.Start+t.step/2)), append(ys, figure(m))
	}
	return xs, ys
}

func judged(m eval.Moment) float64 { return m.Met + m.Unknown + m.Missed }

func attainmentChart(e *eval.Evaluation, t *timeAxis) *charts.Chart {
	// The axis reaches only as far down as it must, or a month near its target would be a flat line.
	lowest := min(0.99, cmp.Or(e.Policy.Target, 1))
	for _, m := range t.bins {
		if judged(m) > 0 || m.Lost > 0 {
			lowest = min(lowest, m.Met/(judged(m)+m.Lost))
		}
	}
	c := t.chart("Attainment over time", "Share of requests that met the policy, by when they ended.", 100*lowest, 100, func(v float64) string { return plain(v) + "%" })
	for _, m := range t.bins {
		if m.Unknown > 0 {
			c.Box("unknown", "unknown: the band between the bounds", t.at(m.Start), t.at(m.Start+t.step), 100*m.Met/judged(m), 100*(m.Met+m.Unknown)/judged(m), count(m.Unknown)+" unknown")
		}
	}
	if e.Policy.Target != 0 {
		c.Target("target "+numbers.Target(e.Policy.Target), 0, 100*e.Policy.Target, c.XMax, 100*e.Policy.Target)
	}
	if e.Population != eval.EngineMetrics && e.Engines != nil && e.Engines.Offered() > e.Engines.Ended() && len(t.scrapes) > 2 {
		xs, ys := t.series(func(m eval.Moment) float64 { return 100 * m.Met / (judged(m) + m.Lost) })
		c.Line("bad", "of offered (an estimate at each step)", xs, ys)
	}
	xs, ys := t.series(func(m eval.Moment) float64 { return 100 * m.Met / judged(m) })
	c.Line("good", map[string]string{eval.Offered: "of offered", eval.EngineMetrics: "of offered", eval.EngineFinished: "of finished"}[e.Population], xs, ys)
	return c
}

func goodputChart(t *timeAxis) *charts.Chart {
	seconds, top := time.Duration(t.step).Seconds(), 0.0
	for _, m := range t.bins {
		top = max(top, (judged(m)+m.Lost)/seconds)
	}
	c := t.chart("Goodput and losses", "Requests a second, by when they ended or a scrape showed them lost.", 0, top, plain)
	for _, m := range t.bins {
		below := 0.0
		for _, part := range []struct {
			class, label string
			count        float64
		}{
			{"good", "goodput", m.Met},
			{"unknown", "unknown", m.Unknown},
			{"warn", "missed", m.Missed},
			{"bad", "abandoned or rejected", m.Lost - m.Stopped},
			{"neutral", "stop buttons", m.Stopped},
		} {
			c.Box(part.class, part.label, t.at(m.Start+t.step/12), t.at(m.Start+t.step-t.step/12), below, below+part.count/seconds, count(part.count)+" "+part.label)
			below += part.count / seconds
		}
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
	note := "Requests by latency in ms."
	if e.Policy.Criteria[criterion].Scales() {
		note = "Requests by latency in ms, less each one's allowance for its tokens."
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

// bar is one row of the misses by cause.
type bar struct {
	Label, Count, Class string
	Percent             float64
}

func causeBars(e *eval.Evaluation) (bars []bar) {
	add := func(label, class string, n float64) {
		if n > 0 {
			bars = append(bars, bar{label, count(n), class, n})
		}
	}
	if e.Engines != nil {
		add("driven away", "bad", e.Engines.Abandoned(tally.DrivenAway))
		add("abandoned, cause unknown", "bad", e.Engines.Abandoned(tally.Unexplained))
		add("stop buttons", "neutral", e.Engines.Abandoned(tally.Stopped))
		add("rejected", "bad", e.Engines.With(tally.Rejected))
	}
	for _, c := range e.Causes() {
		add(c.Cause.String(), "warn", c.Count)
	}
	top := 0.0
	for _, b := range bars {
		top = max(top, b.Percent)
	}
	for i := range bars {
		bars[i].Percent = math.Ceil(100 * bars[i].Percent / top)
	}
	return bars
}
