package assess

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// maxNamed keeps a reason short when a whole fleet is in trouble.
const maxNamed = 5

// Counted writes a count with its noun.
func Counted(count float64, one, many string) string {
	if written := numbers.Decimals(count, 0); written != "1" {
		return written + " " + many
	}
	return "1 " + one
}

// Beside writes bounds that stand beside a target, so that rounding takes neither across it.
func Beside(share tally.Bounds, target float64) string {
	reaches := func(v float64) bool { return Reaches(v, target) }
	return numbers.Between(share, func(v float64) string { return numbers.PercentWhere(v, reaches) })
}

// Named lists engines, or the first few of many.
func Named(engines []string) string {
	sorted := slices.Sorted(slices.Values(engines))
	if len(sorted) <= maxNamed {
		return strings.Join(sorted, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(sorted[:maxNamed], ", "), len(sorted)-maxNamed)
}

func (e Evidence) clockTime(t time.Time) string {
	return t.In(cmp.Or(e.Zone, time.UTC)).Format("Jan 2 15:04:05 MST")
}

func (e Evidence) outageClause() string {
	return "no engine has served since " + e.clockTime(e.Now.Outage.Start)
}

func (e Evidence) silenceClause() string {
	return "the scrapes have stopped, and their last data came at " + e.clockTime(e.Now.LastScrape)
}

// windowWords follows "the last".
func windowWords(length time.Duration) string {
	unit, name := time.Second, "second"
	if length%time.Hour == 0 {
		unit, name = time.Hour, "hour"
	} else if length%time.Minute == 0 {
		unit, name = time.Minute, "minute"
	}
	if length == unit {
		return name
	}
	return numbers.Decimals(float64(length)/float64(unit), 3) + " " + name + "s"
}

// distinct joins lists of reasons, and keeps the first of each.
func distinct(lists ...[]string) (reasons []string) {
	for _, why := range slices.Concat(lists...) {
		if !slices.Contains(reasons, why) {
			reasons = append(reasons, why)
		}
	}
	return reasons
}
