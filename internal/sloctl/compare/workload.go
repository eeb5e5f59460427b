package compare

import (
	"fmt"
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
)

// maxWorkloadRatio is how far the load or the lengths may differ before they could explain a verdict.
const maxWorkloadRatio = 1.2

// silentGaps is how many mean gaps make a silence. Poisson arrivals leave one in 500 million.
const silentGaps = 20

// workloadWarnings say how the runs were asked different things.
func workloadWarnings(before, after side) (warnings []string) {
	check := func(what, unit string, was, is float64) {
		if was > 0 && is > 0 && max(was/is, is/was) > maxWorkloadRatio {
			warnings = append(warnings, fmt.Sprintf("the %s: %s %s in the old run and %s in the new, so a change may not be the build's",
				what, numbers.Decimals(was, 2), unit, numbers.Decimals(is, 2)))
		}
	}
	check("load differs", "requests a second", before.rate(), after.rate())
	input := func(r *eval.Sample) float32 { return r.InputTokens }
	output := func(r *eval.Sample) float32 { return r.OutputTokens }
	check("prompt lengths differ", "tokens on average", before.meanTokens(input), after.meanTokens(input))
	check("output lengths differ", "tokens on average", before.meanTokens(output), after.meanTokens(output))
	return warnings
}

// rate is the requests a second while the service was up. It counts the lost ones, where they are known to be the group's. It is 0 if unknown.
func (s side) rate() float64 {
	outage, _ := s.OutageSeconds()
	seconds := s.Seconds - max(outage, s.silentSeconds())
	if seconds <= 0 {
		return 0
	}
	requests := s.Requests.Total()
	if s.Engines != nil && s.AllGroups == nil {
		requests = math.Max(requests, s.Engines.Offered())
	}
	return requests / seconds
}

// silentSeconds is the time in gaps between arrivals that are too long for chance, as a crash leaves.
func (s side) silentSeconds() (seconds float64) {
	for i := range s.count() {
		if gap := s.gap(i); gap > silentGaps*s.Seconds/float64(s.count()) {
			seconds += gap
		}
	}
	return seconds
}

// meanTokens is 0 if no request has the count.
func (s side) meanTokens(tokens func(*eval.Sample) float32) float64 {
	var sum, weight float64
	for i := range s.Samples.Requests {
		if r := &s.Samples.Requests[i]; tokens(r) > 0 {
			sum += float64(tokens(r) * r.Weight)
			weight += float64(r.Weight)
		}
	}
	if weight == 0 {
		return 0
	}
	return sum / weight
}
