package config

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"
)

const day = 24 * time.Hour

var (
	leadingDays  = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(.*)$`)
	wholeMinutes = regexp.MustCompile(`^\d+m$`)
)

// parseDuration is stricter than confmap, which reads a bare 500 as nanoseconds, and knows days.
func parseDuration(raw any) (time.Duration, error) {
	if d, ok := raw.(time.Duration); ok {
		return d, nil
	}
	if raw == nil {
		return 0, fmt.Errorf("give a duration, such as 500ms or 5s")
	}
	text := fmt.Sprint(raw)
	if number, err := strconv.ParseFloat(text, 64); err == nil && number != 0 && !math.IsNaN(number) && !math.IsInf(number, 0) {
		return 0, fmt.Errorf("%s has no unit: write %[1]sms or %[1]ss", text)
	}
	rest, days := text, 0.0
	if parts := leadingDays.FindStringSubmatch(text); parts != nil {
		days, _ = strconv.ParseFloat(parts[1], 64) // The pattern admits only numbers.
		rest = "0s" + parts[2]
	}
	d, err := time.ParseDuration(rest)
	if err != nil || days*float64(day)+float64(d) >= math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a duration: write a number and a unit (ms, s, m, h or d), such as 500ms", text)
	}
	return time.Duration(days*float64(day)) + d, nil
}

// FormatWindow writes a length in the largest unit that divides it: 30s, 5m, 1h.
func FormatWindow(length time.Duration) string {
	units := []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}, {time.Millisecond, "ms"}}
	for _, unit := range units {
		if length%unit.size == 0 {
			return fmt.Sprintf("%d%s", length/unit.size, unit.name)
		}
	}
	return length.String()
}
