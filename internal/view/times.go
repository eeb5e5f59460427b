package view

import (
	"fmt"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
)

const day = 24 * time.Hour

// Period writes a stretch of time with its dates and its length.
func Period(start, end time.Time) string {
	return fmt.Sprintf("%s (%s)", FromTo(start, end, true), Length(end.Sub(start)))
}

// FromTo writes two times, with the zone at each end if the clocks changed in between.
// Leave it undated only where the reader knows the day.
func FromTo(start, end time.Time, dated bool) string {
	const date = "2 Jan 2006 "
	clock := "15:04"
	if end.Sub(start) < time.Hour {
		clock = time.TimeOnly
	}
	from, to := start.Format(clock), end.Format(clock)
	if start.Format(date) != end.Format(date) {
		dated, to = true, end.Format(date)+to
	}
	if dated {
		from = start.Format(date) + from
	}
	if Zone(start) != Zone(end) {
		from += " " + Zone(start)
	}
	return from + " to " + to + " " + Zone(end)
}

// Zone names a time's zone. One with no name is an offset from UTC.
func Zone(t time.Time) string {
	name := t.Format("MST")
	if name[0] == '+' || name[0] == '-' {
		return "UTC" + name
	}
	return name
}

// LengthOf is Length for a number of seconds.
func LengthOf(seconds float64) string { return Length(time.Duration(seconds * float64(time.Second))) }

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
