// Package view presents capacities: as text, as JSON, and as a web page.
package view

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capacity"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
)

// figure is one headline number, for the text and the page alike.
type figure struct{ Name, Value, Note string }

func title(r *capacity.Result) string {
	return strings.TrimSuffix("Policy "+r.Policy.Name+": "+terminal.Text(r.Scope), ": ")
}

// number has three digits, since an engine may take hundredths of a request a second, or hundreds.
func number(v float64) string {
	return numbers.Decimals(v, min(6, max(0, 2-int(math.Floor(math.Log10(v+1e-9))))))
}

func perSecond(rate float64) string { return number(rate) + " req/s" }

func figures(r *capacity.Result, rate float64) []figure {
	if r.Unmeasurable != "" {
		return []figure{{"Capacity", "unmeasurable", r.Unmeasurable}}
	}
	list := []figure{capacityFigure(r), boundsFigure(r), {
		"Busiest", perSecond(r.Busiest.Rate),
		fmt.Sprintf("at one engine, for %.0f s from %s", r.Busiest.Seconds, time.Unix(0, r.Busiest.Start).UTC().Format("2006-01-02 15:04:05 UTC")),
	}}
	basis := "the lower bound"
	if headroom := r.Headroom(); headroom != nil {
		basis = "the estimate"
		list = append(list, figure{"Headroom", fmt.Sprintf("%+.0f%%", 100**headroom), "the capacity, against the busiest time"})
	} else {
		list = append(list, figure{"Headroom", "unknown", "only a busier run would show it"})
	}
	if inFlight := r.InFlight(); inFlight != nil {
		list = append(list, figure{"In flight", number(*inFlight), "the mean at " + basis + ": an autoscaler's target"})
	}
	if rate > 0 {
		list = append(list, replicasFigure(r, rate))
	}
	if next := r.Next(r.Policy.Target); next != nil {
		list = append(list, figure{"Record next", perSecond(next.Rate), fmt.Sprintf("at one engine for %.0f minutes, to narrow the bounds", math.Ceil(next.Seconds/60))})
	}
	engines := "one engine"
	if r.Engines > 1 {
		engines = fmt.Sprint(r.Engines, " engines or runs")
	}
	if r.Lost != nil {
		engines += fmt.Sprintf(", with %d that the scrapes show as lost", *r.Lost)
	}
	return append(list, figure{"Requests", fmt.Sprint(r.Requests), "of " + engines})
}

func replicasFigure(r *capacity.Result, rate float64) figure {
	safe, likely := r.Replicas(rate), r.LikelyReplicas(rate)
	load := "for " + perSecond(rate)
	switch {
	case safe == nil && likely == nil:
		return figure{"Replicas", "unknown", "no rate is known to meet the target"}
	case safe == nil:
		return figure{"Replicas", numbers.Decimals(*likely, 0) + " or more", load + ", by the estimate: no rate is known to meet the target"}
	case likely != nil && *likely < *safe:
		return figure{"Replicas", numbers.Decimals(*likely, 0) + " to " + numbers.Decimals(*safe, 0), load + ", by the estimate and by the lower bound"}
	default:
		return figure{"Replicas", numbers.Decimals(*safe, 0), load + ", by the lower bound"}
	}
}

func capacityFigure(r *capacity.Result) figure {
	target := "the target of " + numbers.Percent(r.Policy.Target)
	switch {
	case r.Rate == nil:
		return figure{"Capacity", "not reached", "no load that was seen is shown to miss " + target}
	case *r.Rate == 0:
		return figure{"Capacity", "none", "even the lightest load misses " + target + ": look for a cause other than load"}
	default:
		return figure{"Capacity", perSecond(*r.Rate), "for one engine, at " + target}
	}
}

func boundsFigure(r *capacity.Result) figure {
	switch {
	case r.Lower != nil && r.Upper != nil:
		return figure{"Bounds", number(*r.Lower) + " to " + number(*r.Upper), "req/s, allowing for chance, unknown verdicts and unseen loads"}
	case r.Lower != nil && *r.Lower > 0:
		return figure{"Bounds", "at least " + perSecond(*r.Lower), "the run shows no upper bound"}
	case r.Upper != nil:
		return figure{"Bounds", "at most " + perSecond(*r.Upper), "the run shows no lower bound"}
	default:
		return figure{"Bounds", "none", "no rate is known to meet the target"}
	}
}

var curveHeadings = []string{"req/s", "requests", "attainment"}

func attainment(p capacity.Point) string {
	if p.Lower == p.Upper {
		return numbers.Percent(p.Lower)
	}
	return numbers.Percent(p.Lower) + " to " + numbers.Percent(p.Upper)
}

func curveRows(r *capacity.Result) (rows [][]string) {
	for _, p := range r.ByRate {
		rows = append(rows, []string{number(p.Load), numbers.Decimals(p.Requests, 0), attainment(p)})
	}
	return rows
}

// Text writes a short report for a terminal. The rate is the one to count replicas for, or 0.
func Text(w io.Writer, results []*capacity.Result, rate float64) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, r := range results {
		if i > 0 {
			fmt.Fprintln(table)
		}
		fmt.Fprintln(table, title(r))
		for _, f := range figures(r, rate) {
			fmt.Fprintf(table, "  %s\t%s\t%s\n", f.Name, f.Value, f.Note)
		}
		if r.Unmeasurable != "" {
			continue
		}
		fmt.Fprintf(table, "\n  %s\n", strings.Join(curveHeadings, "\t"))
		for _, row := range curveRows(r) {
			fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
		}
		fmt.Fprintf(table, "\n  This assumes:\n  - %s\n", strings.Join(r.Assumptions, "\n  - "))
	}
	return table.Flush()
}
