package view

import (
	"fmt"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
)

const day = 24 * time.Hour

// Period writes a length of time with its dates, and its zone at each end if the clocks changed in between.
func Period(start, end time.Time) string {
	const date = "2 Jan 2006"
	clock := "15:04"
	if end.Sub(start) < time.Hour {
		clock = time.TimeOnly
	}
	from, to := start.Format(date+" "+clock), end.Format(clock)
	if start.Format(date) != end.Format(date) {
		to = end.Format(date) + " " + to
	}
	if zone(start) != zone(end) {
		from += " " + zone(start)
	}
	return fmt.Sprintf("%s to %s %s (%s)", from, to, zone(end), Length(end.Sub(start)))
}

// zone gives an offset its meaning, where a zone has no name.
func zone(t time.Time) string {
	name := t.Format("MST")
	if name[0] == '+' || name[0] == '-' {
		return "UTC" + name
	}
	return name
}

// Length writes a duration in one unit.
func Length(d time.Duration) string {
	switch {
	case d >= 2*day:
		return numbers.Decimals(d.Hours()/24, 1) + " days"
	case d >= 2*time.Hour:
		return numbers.Decimals(d.Hours(), 1) + " h"
	case d >= 3*time.Minute:
		return numbers.Decimals(d.Minutes(), 0) + " min"
	case d >= 10*time.Second:
		return numbers.Decimals(d.Seconds(), 0) + " s"
	default:
		return numbers.Decimals(d.Seconds(), 3) + " s"
	}
}
