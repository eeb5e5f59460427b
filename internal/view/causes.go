package view

import (
	"cmp"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Cause is one reason why requests were not served within the limits.
type Cause struct {
	// Words can follow "the main cause is".
	Words    string
	Requests float64
	// AtMost tells that Requests is an estimate from above.
	AtMost bool
}

// Count writes the requests.
func (c Cause) Count() string {
	if c.AtMost {
		return "up to " + numbers.Count(c.Requests)
	}
	return numbers.Count(c.Requests)
}

var causeWords = [judge.NumCauses]string{
	judge.Unattributed: "slowness that the spans do not explain", judge.CauseFailed: "errors", judge.CauseQueue: "waiting in the queue",
	judge.CausePrefill: "slow prefill (reading the prompt)", judge.CauseDecode: "slow decode (writing the answer)",
	judge.CauseFrontend: "time in the engine's front end", judge.CauseTransfer: "slow transfer of the KV cache", judge.CauseNetwork: "time on the network",
}

// Causes has those of the requests that ended and of those that left no span, commonest first. A stop button is no cause.
func Causes(e assess.Evidence) []Cause {
	ofSpans := make([]Cause, judge.NumCauses)
	for cause := range judge.NumCauses {
		ofSpans[cause] = Cause{Words: causeWords[cause], Requests: e.Requests.Misses(cause)}
	}
	causes := ofSpans
	if basis := e.Basis(); e.Engines != nil && basis != assess.Spans {
		// A request that failed in the engine may have no span.
		errors := &ofSpans[judge.CauseFailed]
		errors.Requests = max(errors.Requests, e.Engines.With(tally.EngineFailed))
		if basis != assess.Offered { // No spans tell of the requests that finished.
			causes = append(causesInHistograms(e.Engines), *errors)
		}
		causes = append(causes, causesOfLosses(e.Engines, e.Now.Overdue)...)
	}
	causes = slices.DeleteFunc(causes, func(c Cause) bool { return c.Requests < 0.5 })
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.Requests, a.Requests) })
	return causes
}

func causesInHistograms(n *tally.Engines) (causes []Cause) {
	for i, c := range n.Columns.Policy.Criteria {
		if c.Key != policy.ServerITL { // That one counts gaps, not requests.
			causes = append(causes, Cause{Words: Measure(c.Key), Requests: n.Observations(i, judge.Fail)})
		}
	}
	return causes
}

func causesOfLosses(n *tally.Engines, overdue float64) []Cause {
	turnedAway := "engines that did not serve"
	if seconds := n.OutageSeconds(); seconds > 0 {
		turnedAway = "an outage of " + LengthOf(seconds)
	}
	return []Cause{
		{Words: "clients that gave up waiting", Requests: n.Abandoned(tally.DrivenAway)},
		{Words: "clients that left for an unknown reason", Requests: n.Abandoned(tally.Unexplained)},
		{Words: "requests that were rejected", Requests: n.With(tally.Rejected)},
		{Words: "requests that are still held past a limit", Requests: overdue},
		{Words: "requests that died with an engine", Requests: n.Killed(), AtMost: true},
		{Words: turnedAway, Requests: n.TurnedAway(), AtMost: true},
	}
}
