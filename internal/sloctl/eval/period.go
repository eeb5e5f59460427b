package eval

import (
	"cmp"
	"time"
)

const secondsADay = 24 * 60 * 60

// Period is a length of time, in Unix nanoseconds. It is zero where the input has no dates.
type Period struct{ Start, End int64 }

// Length is 0 where the input has no dates.
func (p Period) Length() time.Duration { return time.Duration(p.End - p.Start) }

// Join returns the shortest period that covers both.
func (p Period) Join(other Period) Period {
	if p.End == 0 || other.End == 0 {
		return cmp.Or(p, other)
	}
	return Period{min(p.Start, other.Start), max(p.End, other.End)}
}

func (p Period) clamp(at int64) int64 { return min(max(at, p.Start), p.End) }

// Dates returns how many calendar days the period touches.
func (p Period) Dates() int { return int(dateOf(p.End-1) - dateOf(p.Start) + 1) }

func (p Period) overlaps(other Period) bool { return p.Start < other.End && other.Start < p.End }

// part returns as much of another period as lies in this one.
func (p Period) part(other Period) Period { return Period{p.clamp(other.Start), p.clamp(other.End)} }

// wholeDay is from a date's midnight to the next.
func wholeDay(date int64) Period { return Period{midnight(date), midnight(date + 1)} }

// dateOf numbers the local calendar's days.
func dateOf(at int64) int64 {
	year, month, day := time.Unix(0, at).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsADay
}

// midnight returns when a date begins.
func midnight(date int64) int64 {
	year, month, day := time.Unix(date*secondsADay, 0).UTC().Date()
	start := time.Date(year, month, day, 0, 0, 0, 0, time.Local)
	if start.Day() != day { // The clocks skipped midnight.
		_, start = start.ZoneBounds()
	}
	return start.UnixNano()
}
