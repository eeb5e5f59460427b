package status

import (
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// figuresView words the cards of a group or a policy.
type figuresView struct {
	Summary
	Target float64
}

// Title names the attainment by its basis.
func (f figuresView) Title() string {
	if f.Basis == assess.Spans {
		return "Span attainment"
	}
	return "Offered attainment"
}

// Note says what the attainment is a share of, and its target.
func (f figuresView) Note() string {
	note := map[assess.Basis]string{
		assess.Offered:    "of all requests, finished or not, were within the limits.",
		assess.Spans:      "of the requests that left a span were within the limits.",
		assess.Histograms: "of requests were within the limits, by the scraped metrics alone.",
	}[f.Basis]
	if f.Basis == assess.Offered && f.EngineRequests != nil && f.EngineRequests.Abandoned == nil {
		note = "of requests were within the limits. It counts errors and outages, but may miss clients that left."
	}
	if f.Target != 0 {
		note += " The target is " + numbers.Target(f.Target) + "."
	}
	return note
}

// Percent and Count are the number formats of the template.
func (figuresView) Percent(share float64) string { return numbers.Percent(share) }
func (figuresView) Count(count float64) string   { return numbers.Count(count) }

// TokenRate is a lower bound, since a window does not count the requests that lack their tokens.
func (f figuresView) TokenRate() string {
	if f.GoodputTokens == nil {
		return ""
	}
	return view.TokenRate(f.GoodputTokens.Tally(), false)
}

// HasRequests tells that the card of requests would have something to say.
func (f figuresView) HasRequests() bool {
	return f.countsSpans() || (f.EngineRequests != nil && (f.EngineRequests.Finished > 0 || len(f.otherRequests()) > 0))
}

// countsSpans is false where the spans are too few to judge by, since their counts would belie the attainment.
func (f figuresView) countsSpans() bool {
	return f.SpanAttainment != nil && f.Basis != assess.Histograms
}

// RequestsFigure leads the card of requests.
func (f figuresView) RequestsFigure() string {
	if !f.countsSpans() {
		return numbers.Count(f.EngineRequests.Finished) + " finished"
	}
	return numbers.Count(f.Requests.Met) + " met"
}

// RequestsNote counts the other requests, and says what cannot be seen.
func (f figuresView) RequestsNote() string {
	var sentences []string
	if others := f.otherRequests(); len(others) > 0 {
		sentences = append(sentences, view.Sentence(strings.Join(others, ", ")))
	}
	if f.EngineRequests != nil && f.EngineRequests.Abandoned == nil {
		sentences = append(sentences, "The metrics do not show how many left early.")
	}
	return strings.Join(sentences, " ")
}

// otherRequests leaves out what did not happen.
func (f figuresView) otherRequests() (counts []string) {
	add := func(bound string, requests float64, fate string) {
		if requests >= 0.5 {
			counts = append(counts, bound+numbers.Count(requests)+" "+fate)
		}
	}
	if f.countsSpans() {
		add("", f.Requests.Missed, "missed")
		add("", f.Requests.Unknown, "unknown")
	}
	r := f.EngineRequests
	if r == nil {
		return counts
	}
	if r.Abandoned != nil {
		add("", *r.Abandoned, "left early")
	}
	add("", r.Failed, "failed")
	add("", r.Rejected, "rejected")
	add("", r.Overdue, "overdue")
	add("up to ", r.Killed, "killed")
	add("up to ", r.TurnedAway, "turned away")
	return counts
}
