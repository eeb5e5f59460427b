package status

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// Heading opens the page and the text of sloctl status. It needs only what the JSON has.
func (r *Report) Heading() view.Heading {
	const clock = "2 Jan 15:04:05 MST"
	h := view.Heading{
		Kind: "SLO status", Tone: map[State]view.Tone{Failing: view.Bad, AtRisk: view.Warn, OK: view.Good}[r.State],
		Answer: cmp.Or(r.Headline, r.State.Words()+": "+r.Reason+"."), // An older Collector gives no headline.
		Next:   slices.Clone(r.Advice),
	}
	if len(r.Policies) > 1 {
		h.Next = slices.Insert(h.Next, 0, fmt.Sprintf("Policies that are not OK: %d of %d.", countNotOK(r.Policies), len(r.Policies)))
	}
	if r.LastNotice() != r.Notice {
		h.Next = append(h.Next, r.Notice)
	}
	h.Facts = []view.Fact{
		{Label: "Period", Value: r.windowsInWords() + " up to " + r.At.UTC().Format(clock)},
		{Label: "Collector", Value: fmt.Sprintf("this one alone, %s of %s, up since %s", r.Collector.Component, r.Collector.InstanceID, r.Collector.Started.UTC().Format(clock))},
	}
	return h
}

// windowsInWords names the policies' windows, which differ where one has an interval of its own.
func (r *Report) windowsInWords() string {
	byWindow := func(a, b Policy) int { return cmp.Compare(a.WindowSeconds, b.WindowSeconds) }
	length := func(p Policy) string { return view.LengthOf(p.WindowSeconds) }
	shortest, longest := length(slices.MinFunc(r.Policies, byWindow)), length(slices.MaxFunc(r.Policies, byWindow))
	if shortest == longest {
		return "the " + shortest
	}
	return "by policy, the " + shortest + " to " + longest
}

// LastNotice is the notice to end with. It is empty if the notice explains the state, since the heading then has it.
func (r *Report) LastNotice() string {
	if r.State != r.Policies[0].State {
		return ""
	}
	return r.Notice
}
