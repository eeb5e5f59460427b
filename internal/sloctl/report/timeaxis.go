package report

import (
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/charts"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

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

// histogramMoments turns the bounds of each stretch into outcomes that have the same bounds. They include the lost requests, but for stop buttons.
func histogramMoments(e *eval.Evaluation) (moments []eval.Moment) {
	for _, s := range e.Stretches() {
		s.IgnoreStopped = true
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
	c := charts.NewOverTime(title, note+" Times are "+view.Zone(start)+".", start, time.Duration(t.end-t.start), yTop, yLabel)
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

// unserved leaves out stop buttons. They are no sign of a miss, and one alone in a step would draw a fall to 0%.
func unserved(m eval.Moment) float64 { return max(0, m.Lost-m.Stopped) }
