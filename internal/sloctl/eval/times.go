package eval

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// Time is one end of a period, as the user wrote it. It is a flag's value, and its zero value is no limit.
type Time struct {
	text string
	// within places it in a recording.
	within func(first, last time.Time) (time.Time, error)
}

var unixSeconds = regexp.MustCompile(`^\d+(\.\d+)?$`)

// String returns the text that was set.
func (t *Time) String() string { return t.text }

// Type names the value in the help.
func (*Time) Type() string { return "TIME" }

// Set takes RFC 3339, Unix seconds, a local date or time of day, a time before now such as -30d, or one after the start such as +90s.
func (t *Time) Set(text string) error { return t.set(text, time.Now()) }

func (t *Time) set(text string, now time.Time) error {
	t.text = text
	if after, found := durationAfter("+", text); found {
		t.within = func(first, _ time.Time) (time.Time, error) { return first.Add(after), nil }
		return nil
	}
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if clock, err := time.Parse(layout, text); err == nil {
			t.within = func(first, last time.Time) (time.Time, error) { return timeOfDay(clock, first, last) }
			return nil
		}
	}
	at, found := fixedTime(text, now)
	if !found {
		return errors.New("write a time as 2026-03-01, as -30d before now, as 2026-03-01T14:05:00Z, as Unix seconds, as 14:05, or as +90s from the start")
	}
	t.within = func(_, _ time.Time) (time.Time, error) { return at, nil }
	return nil
}

// fixedTime reads a time that needs no recording to place it. A date is the midnight at which it begins.
func fixedTime(text string, now time.Time) (at time.Time, found bool) {
	if ago, found := durationAfter("-", text); found {
		return now.Add(-ago), true
	}
	if sinceEpoch, tooLong := time.ParseDuration(text + "s"); tooLong == nil && unixSeconds.MatchString(text) {
		return time.Unix(0, 0).Add(sinceEpoch), true
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, true
		}
	}
	return now, text == "now"
}

// durationAfter reads what follows a sign, in Prometheus's way, which has days and weeks, or in Go's, which has fractions.
func durationAfter(sign, text string) (length time.Duration, found bool) {
	unsigned, signed := strings.CutPrefix(text, sign)
	if length, err := model.ParseDuration(unsigned); err == nil {
		return time.Duration(length), signed
	}
	length, err := time.ParseDuration(text)
	return length.Abs(), signed && err == nil
}

// serverPeriod places a period on a server, which has no start of its own. It is the last day unless told otherwise, and ends by now.
func serverPeriod(from, to Time, now time.Time) (start, end time.Time, err error) {
	const day = 24 * time.Hour
	if strings.HasPrefix(from.text, "+") || (strings.HasPrefix(to.text, "+") && from.within == nil) {
		return start, end, errors.New("a server's history has no start to count from: write --from as a date, or as a time before now such as -30d")
	}
	start, end = now.Add(-day), now
	if from.within != nil {
		if start, err = from.within(start, now); err != nil {
			return start, end, fmt.Errorf("--from %s: %w", &from, err)
		}
	}
	if to.within != nil {
		if end, err = to.within(start, start.Add(day-time.Nanosecond)); err != nil {
			return start, end, fmt.Errorf("--to %s: %w", &to, err)
		}
	}
	if end.After(now) {
		end = now
	}
	if from.within == nil {
		start = end.Add(-day)
	}
	if !start.Before(end) {
		return start, end, emptyPeriod(start.UnixNano(), end.UnixNano())
	}
	return start, end, nil
}

// LastDayHint is for those who write a month as its first day and its last; "" for all others.
func LastDayHint(from, to Time) string {
	first, fromErr := time.Parse(time.DateOnly, from.text)
	last, toErr := time.Parse(time.DateOnly, to.text)
	next := last.AddDate(0, 0, 1)
	if fromErr != nil || toErr != nil || first.Day() != 1 || next.Day() != 1 {
		return ""
	}
	return fmt.Sprintf("--to %s ends the period as that day begins; for the whole month, write --to %s", to.text, next.Format(time.DateOnly))
}

func emptyPeriod(from, to int64) error {
	return fmt.Errorf("the period is empty: its start, %s, is not before its end, %s", clockTime(from), clockTime(to))
}

// nanos returns Unix nanoseconds, or open if no time was set.
func (t *Time) nanos(recorded Period, open int64) (int64, error) {
	if t.within == nil {
		return open, nil
	}
	at, err := t.within(time.Unix(0, recorded.Start), time.Unix(0, recorded.End))
	return max(0, int64(at.Sub(time.Unix(0, 0)))), err // Sub saturates where UnixNano would wrap.
}

// timeOfDay returns the one moment of the run at which its zone's clocks show the time, or else the nearest outside it.
func timeOfDay(clock, first, last time.Time) (nearest time.Time, err error) {
	least := time.Duration(math.MaxInt64)
	for day := -1; day <= 2; day++ {
		onDay := time.Date(first.Year(), first.Month(), first.Day()+day, clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), first.Location())
		// When the clocks go back, an hour comes twice.
		for _, at := range []time.Time{onDay.Add(-time.Hour), onDay, onDay.Add(time.Hour)} {
			if at.Hour() != clock.Hour() {
				continue
			}
			distance := max(first.Sub(at), at.Sub(last), 0)
			if distance == 0 && least == 0 {
				return at, fmt.Errorf("the run has that time of day more than once: give the date too, as in %s", nearest.Format(time.RFC3339))
			}
			if distance < least {
				nearest, least = at, distance
			}
		}
	}
	return nearest, nil
}

func clockTime(nanos int64) string {
	return time.Unix(0, nanos).Format("2006-01-02T15:04:05.999Z07:00")
}
