package view

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// TokenRate writes the tokens a second of the good requests, or "" if there are none to speak of.
// A request that does not give its tokens counts with none, so unless all are known to give theirs, only the lower bound holds.
func TokenRate(tokens tally.Bounds, allGiveTheirs bool) string {
	switch {
	case allGiveTheirs && tokens.Upper >= 1:
		return numbers.Between(tokens, numbers.Count) + " tokens/s"
	case !tokens.NoLower && tokens.Lower >= 1:
		return "at least " + numbers.Count(math.Floor(tokens.Lower)) + " tokens/s"
	default:
		return ""
	}
}
