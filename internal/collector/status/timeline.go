package status

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/charts"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// longestTimeline keeps a timeline's steps short enough to show an incident.
const longestTimeline = time.Hour

// step is one stretch of a timeline, in seconds since its start.
type step struct {
	from, to float64
	assess.Evidence
}

func (st *step) nothingEnded() bool {
	return st.Requests.Total() == 0 && (st.Engines == nil || st.Engines.Ended() == 0)
}

// timelineWindow picks the shortest window that holds the group's life so far.
func timelineWindow(windows []time.Duration, age time.Duration) int {
	sorted := slices.Sorted(slices.Values(windows))
	length := sorted[0]
	for _, longer := range sorted[1:] {
		if length < age && longer <= longestTimeline {
			length = longer
		}
	}
	return slices.Index(windows, length)
}

func (s *Source) charts(p *Policy, g *assess.Group, now time.Time) []*charts.Chart {
	compiled := &s.Policies[p.index]
	window := timelineWindow(compiled.Windows, now.Sub(time.Unix(0, cmp.Or(g.Requests, g.Engines).Start)))
	var requests, engines, t tally.Timeline
	if g.Engines != nil {
		engines = s.Engines(tally.GroupID{Policy: p.index, Group: g.Engines.Group}, window, now)
		t = engines
	}
	if g.Requests != nil {
		requests = s.Requests(tally.GroupID{Policy: p.index, Group: g.Requests.Group}, window, now)
		t = requests
	}
	length := t.End.Sub(t.Start)
	steps := make([]step, len(t.Rows))
	for i := range steps {
		st := step{from: float64(i) * t.Step.Seconds(), to: min(float64(i+1)*t.Step.Seconds(), length.Seconds())}
		st.IgnoreStopped = true // A step has few requests, so one stop button would draw a plunge.
		if st.Requests = tally.NewRequests(compiled.Policy); g.Requests != nil {
			st.Requests.Merge(requests.Rows[i])
		}
		if g.Engines != nil {
			st.Engines = &tally.Engines{Columns: tally.EngineColumns{Policy: compiled.Policy}, Counts: engines.Rows[i]}
		}
		steps[i] = st
	}
	return []*charts.Chart{attainmentChart(t.Start.UTC(), length, steps, g.Evidence.Basis(), p.Target), requestsChart(t.Start.UTC(), length, steps, g.Requests != nil)}
}

// stretch is a part of a timeline, in seconds since its start.
type stretch struct{ from, to float64 }

// outages places each step's seconds of outage. A step knows only how many it had, so they go beside a neighbour's, or else in its middle.
func outages(steps []step) (list []stretch) {
	seconds := func(i int) float64 {
		if i < 0 || i >= len(steps) || steps[i].Engines == nil {
			return 0
		}
		return steps[i].Engines.OutageSeconds()
	}
	for i, st := range steps {
		length := seconds(i)
		switch {
		case length == 0:
		case seconds(i-1) > 0 && st.from-list[len(list)-1].to < (st.to-st.from)/2:
			list[len(list)-1].to += length
		case seconds(i+1) > 0:
			list = append(list, stretch{st.to - length, st.to})
		default:
			middle := (st.from + st.to) / 2
			list = append(list, stretch{middle - length/2, middle + length/2})
		}
	}
	return list
}

func shadeOutages(c *charts.Chart, steps []step) {
	for _, o := range outages(steps) {
		c.Outage(max(0, o.from), o.to, fmt.Sprintf("no engine served for %.0f s", o.to-o.from))
	}
}

func attainmentChart(start time.Time, length time.Duration, steps []step, basis assess.Basis, target float64) *charts.Chart {
	c := charts.NewOverTime("Attainment over time", "The share of requests within the limits, without stop buttons. Times are UTC.", start, length, 1, numbers.WholePercent)
	shadeOutages(c, steps)
	var xs, lower, upper []float64
	for _, st := range steps {
		b, found := st.AttainmentOn(basis)
		if !found || (st.nothingEnded() && b.Upper == 1) {
			b = tally.Bounds{Lower: math.NaN(), Upper: math.NaN()}
		} else if b.NoLower {
			b.Lower = math.NaN()
		}
		xs, lower, upper = append(xs, (st.from+st.to)/2), append(lower, b.Lower), append(upper, b.Upper)
	}
	if target > 0 {
		c.Target("target", 0, target, c.XMax, target)
	}
	c.Line("unknown", "at most", xs, upper)
	c.Line("good", "at least", xs, lower)
	return c
}

func (st *step) outcomes(hasSpans bool) (o charts.Outcomes) {
	if hasSpans {
		o.Met, o.Unknown, o.Missed = st.Requests.With(judge.Met), st.Requests.With(judge.Unknown), st.Requests.With(judge.Missed)
	}
	e := st.Engines
	switch {
	case e == nil, hasSpans && e.Columns.Policy.CountsClients():
		return o
	case !hasSpans:
		o.Finished, o.Failed = e.With(tally.Finished), e.With(tally.EngineFailed)
	}
	left := e.With(tally.Abandoned)
	o.Stopped = min(left, e.Abandoned(tally.Stopped))
	o.Lost = left - o.Stopped + e.With(tally.Rejected)
	return o
}

func requestsChart(start time.Time, length time.Duration, steps []step, hasSpans bool) *charts.Chart {
	// The last step is still filling. Dividing by its whole length keeps one scrape from making a spike.
	seconds, top := steps[0].to, 0.0
	for _, st := range steps {
		top = max(top, st.outcomes(hasSpans).Total()/seconds)
	}
	c := charts.NewOverTime("Requests a second", "Times are UTC. The last bar is still filling.", start, length, top, func(v float64) string { return numbers.Decimals(v, 3) })
	shadeOutages(c, steps)
	for _, st := range steps {
		c.OutcomeBar(st.from, st.to, seconds, st.outcomes(hasSpans))
	}
	return c
}
