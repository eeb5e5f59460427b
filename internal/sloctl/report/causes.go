package report

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// bar is one row of the misses by cause.
type bar struct {
	Label, Count, Class string
	// Percent is its length, against the longest.
	Percent float64
}

func causeBars(e *eval.Evaluation) []bar {
	type part struct {
		label, class string
		count        float64
	}
	var parts []part
	if e.Engines != nil {
		parts = []part{
			{"driven away", "bad", e.Engines.Abandoned(tally.DrivenAway)},
			{"abandoned, cause unknown", "bad", e.Engines.Abandoned(tally.Unexplained)},
			{"stop buttons", "neutral", e.Engines.Abandoned(tally.Stopped)},
			{"rejected", "bad", e.Engines.With(tally.Rejected)},
		}
	}
	for _, c := range e.Causes() {
		parts = append(parts, part{c.Cause.String(), "warn", c.Count})
	}
	var most float64
	for _, p := range parts {
		most = max(most, p.count)
	}
	var bars []bar
	for _, p := range parts {
		if p.count > 0 {
			bars = append(bars, bar{p.label, count(p.count), p.class, math.Ceil(100 * p.count / most)})
		}
	}
	return bars
}
