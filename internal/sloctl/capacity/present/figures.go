package present

import (
	"fmt"
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capacity"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

const perSecond = " req/s"

// figure is one headline number.
type figure struct{ Name, Value, Note string }

// details are one result's figures, for the text and the page alike.
type details struct {
	// Title is "" where the heading has said it all.
	Title   string
	Figures []figure
	// Seen is nil where nothing could be measured.
	Seen        *view.Table
	Assumptions []string
}

func (p Report) details(r *capacity.Result) (d details) {
	if len(p.Results) > 1 || (len(r.Group) > 0 && r.Unmeasurable == "") {
		d.Title = r.Name
	}
	if r.Unmeasurable == "" {
		d.Figures, d.Seen, d.Assumptions = p.figures(r), seenTable(r), r.Assumptions
	} else if len(p.Results) > 1 {
		d.Figures = []figure{{"Capacity", "unmeasurable", r.WhyUnmeasurable()}}
	}
	return d
}

// places gives three digits, since an engine may take hundredths of a request a second, or hundreds.
func places(v float64) int { return min(6, max(0, 2-int(math.Floor(math.Log10(v+1e-9))))) }

func number(v float64) string { return numbers.Decimals(v, places(v)) }

// rateFor writes a capacity with enough digits for a reader to reach the same number of replicas.
func (p Report) rateFor(capacity float64) string {
	return numbers.DecimalsWhere(capacity, places(capacity), func(written float64) bool {
		return p.Rate == 0 || math.Ceil(p.Rate/written) == math.Ceil(p.Rate/capacity)
	})
}

func (p Report) estimate(r *capacity.Result) string   { return p.rateFor(*r.Rate) }
func (p Report) lowerBound(r *capacity.Result) string { return p.rateFor(*r.Lower) }

// busiestRate has enough digits to stay on its side of the estimate.
func busiestRate(r *capacity.Result) string {
	busiest := r.Busiest.Rate
	return numbers.DecimalsWhere(busiest, places(busiest), func(written float64) bool {
		return r.Rate == nil || (written > *r.Rate) == (busiest > *r.Rate)
	})
}

// figures leave out what the input does not show.
func (p Report) figures(r *capacity.Result) []figure {
	list := []figure{p.capacityFigure(r)}
	if bounds := p.bounds(r); bounds != "" {
		list = append(list, figure{"Bounds", bounds + perSecond, "allowing for chance, unknown verdicts and unseen loads"})
	}
	if replicas, found := p.replicasFigure(r); found {
		list = append(list, replicas)
	}
	list = append(list, figure{"Busiest", busiestRate(r) + perSecond, "at one engine, " + r.When(r.Busiest.Period())})
	if headroom := r.Headroom(); headroom != nil && *r.Rate > 0 {
		list = append(list, headroomFigure(*headroom))
	}
	if inFlight := r.InFlight(); inFlight != nil {
		list = append(list, figure{"In flight", number(*inFlight), "running or waiting, on average at " + inFlightBasis(r) + ": set an autoscaler below this"})
	}
	if next := r.Next(r.Policy.Target); next != nil {
		length := numbers.Count(math.Ceil(next.Seconds/60)) + " min"
		list = append(list, figure{"Record next", number(next.Rate) + perSecond, "at one engine for " + length + ", to narrow the bounds"})
	}
	return append(list, requestsFigure(r))
}

func inFlightBasis(r *capacity.Result) string {
	if r.Rate == nil {
		return "the lower bound"
	}
	return "the estimate"
}

func (p Report) capacityFigure(r *capacity.Result) figure {
	target := "the target of " + numbers.Target(r.Policy.Target)
	switch {
	case r.Rate == nil:
		return figure{"Capacity", "not reached", "no load that was seen is shown to miss " + target}
	case *r.Rate == 0:
		return figure{"Capacity", "none", "even the lightest load misses " + target}
	default:
		return figure{"Capacity", p.estimate(r) + perSecond, "the estimate for one engine, at " + target}
	}
}

// bounds is "" if there are none.
func (p Report) bounds(r *capacity.Result) string {
	switch hasLower := findingOf(r).isPlannable(); {
	case r.Upper != nil && hasLower:
		return p.lowerBound(r) + " to " + p.rateFor(*r.Upper)
	case hasLower:
		return "at least " + p.lowerBound(r)
	case r.Upper != nil && *r.Upper > 0:
		return "at most " + p.rateFor(*r.Upper)
	default:
		return ""
	}
}

func (p Report) replicasFigure(r *capacity.Result) (replicas figure, found bool) {
	safe, likely := r.Replicas(p.Rate), r.LikelyReplicas(p.Rate)
	load := "for " + numbers.Decimals(p.Rate, 6) + perSecond
	switch {
	case safe == nil && likely == nil:
		return figure{}, false
	case safe == nil:
		return figure{"Replicas", numbers.Count(*likely) + " or more", load + ", by the estimate: no rate is known to meet the target"}, true
	case likely != nil && *likely < *safe:
		return figure{"Replicas", numbers.Count(*likely) + " to " + numbers.Count(*safe), load + ", by the estimate and by the lower bound"}, true
	default:
		return figure{"Replicas", numbers.Count(*safe), load + ", by the lower bound"}, true
	}
}

// headroomFigure never rounds a shortfall to none.
func headroomFigure(headroom float64) figure {
	size := numbers.DecimalsWhere(100*math.Abs(headroom), 0, func(written float64) bool { return written > 0 || headroom >= 0 })
	if headroom < 0 {
		return figure{"Headroom", "-" + size + "%", "the busiest load must fall by this to fit the estimate"}
	}
	return figure{"Headroom", "+" + size + "%", "the busiest load could grow by this before it reached the estimate"}
}

func requestsFigure(r *capacity.Result) figure {
	note := "of one engine"
	if r.Engines > 1 {
		note = fmt.Sprintf("of %d engines or runs", r.Engines)
	}
	if r.Lost != nil && *r.Lost > 0 {
		note += ", with " + numbers.Count(float64(*r.Lost)) + " that the scrapes show as lost"
	}
	return figure{"Requests", numbers.Count(float64(r.Requests)), note}
}

func attainment(p capacity.Point, target float64) string {
	return view.Attainment(tally.Bounds{Lower: p.Lower, Upper: p.Upper}, target)
}

func seenTable(r *capacity.Result) *view.Table {
	t := &view.Table{Title: "What was seen at each rate", Headings: []string{"req/s", "requests", "attainment"}, Note: view.Explain("attainment")}
	for _, p := range r.ByRate {
		t.Rows = append(t.Rows, []string{number(p.Load), numbers.Count(p.Requests), attainment(p, r.Policy.Target)})
	}
	return t
}
