package compare

import (
	"fmt"
	"math"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// manyTimes is the ratio from which "3 times as long" is easier to read than "200% longer".
const manyTimes = 3

// inWords says how a figure got worse or better. It gives what was measured, and never the size that a model puts on it.
func (f *Figure) inWords() string {
	if f.Unit == Share {
		return fmt.Sprintf(shareWords[f.Name].clause, f.format(f.New.Value)) + ", against " + f.format(f.Old.Value) + " before"
	}
	was, change := f.Old.Value.Upper, f.leastChange()
	direction := "shorter"
	if f.rose() {
		direction = "longer"
	}
	phrase, hasPhrase := phrases[f.criterion]
	switch {
	case f.rose() != (change > 0) || math.Abs(change) <= f.tolerated:
		return f.meaning() + " is " + direction + " once load and lengths are allowed for"
	case was == 0:
		return f.meaning() + " rose from nothing to " + f.format(f.New.Value)
	case was+change >= manyTimes*was:
		return f.meaning() + " is about " + numbers.Count(1+change/was) + " times as long"
	case f.isP99 || !hasPhrase:
		return f.meaning() + " is " + f.sizeOf(change, 0) + "% " + direction
	case f.rose():
		return phrase.subject + " " + f.sizeOf(change, 0) + "% " + phrase.worse
	default:
		return phrase.subject + " " + f.sizeOf(change, 0) + "% " + phrase.better
	}
}

// phrases say how a median changed, as a user would.
var phrases = map[policy.Key]struct{ subject, worse, better string }{
	policy.ServerTPOT: {"tokens come", "slower", "sooner"},
	policy.ClientTPOT: {"tokens reach the client", "slower", "sooner"},
	policy.ServerTTFT: {"the first token comes", "later", "sooner"},
	policy.ClientTTFT: {"the first token reaches the client", "later", "sooner"},
}

// shareWords name each share, and have a clause for its value.
var shareWords = map[string]struct{ meaning, clause string }{
	attainmentName: {"the share of recorded requests within the limits", "%s of the recorded requests were served within the limits"},
	offeredName:    {"the share of all requests within the limits", "%s of requests were served within the limits"},
	lostName:       {"the share of requests that were lost", "%s of requests were abandoned or rejected"},
	outageName:     {"the time with no engine serving", "no engine served for %s of the time"},
}

// meaning names a figure with no term of art.
func (f *Figure) meaning() string {
	switch {
	case f.Unit == Share:
		return shareWords[f.Name].meaning
	case f.isP99:
		return view.Measure(f.criterion) + " of the slowest 1%"
	default:
		return "the median " + strings.TrimPrefix(view.Measure(f.criterion), "the ")
	}
}
