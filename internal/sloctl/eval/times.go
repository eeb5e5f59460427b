package eval

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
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

// Set takes RFC 3339, Unix seconds, a local time of day, or a duration from the start such as +90s.
func (t *Time) Set(text string) error {
	t.text = text
	if after, err := time.ParseDuration(text); err == nil && strings.HasPrefix(text, "+") {
		t.within = func(first, _ time.Time) (time.Time, error) { return first.Add(after), nil }
		return nil
	}
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if clock, err := time.Parse(layout, text); err == nil {
			t.within = func(first, last time.Time) (time.Time, error) { return timeOfDay(clock, first, last) }
			return nil
		}
	}
	at, err := time.Parse(time.RFC3339, text)
	if sinceEpoch, tooLong := time.ParseDuration(text + "s"); tooLong == nil && unixSeconds.MatchString(text) {
		at, err = time.Unix(0, 0).Add(sinceEpoch), nil
	}
	if err != nil {
		return errors.New("write a time as 2026-03-01T14:05:00Z, as Unix seconds, as 14:05, or as +90s from the start")
	}
	t.within = func(_, _ time.Time) (time.Time, error) { return at, nil }
	return nil
}

// nanos returns Unix nanoseconds, or open if no time was set.
func (t *Time) nanos(first, last, open int64) (int64, error) {
	if t.within == nil {
		return open, nil
	}
	at, err := t.within(time.Unix(0, first), time.Unix(0, last))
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
