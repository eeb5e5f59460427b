package compare

import (
	"fmt"
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
)

// unlikeRatio is how far the load or the lengths may differ before they could explain a verdict.
const unlikeRatio = 1.2

// workloadWarnings say how the runs were asked different things.
func workloadWarnings(before, after side) (warnings []string) {
	check := func(what, unit string, was, is float64) {
		if was > 0 && is > 0 && max(was/is, is/was) > unlikeRatio {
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

// rate counts the lost requests as load, where they are known to be the group's. It is 0 if unknown.
func (s side) rate() float64 {
	if s.Seconds == 0 {
		return 0
	}
	requests := s.Requests.Total()
	if s.Engines != nil && s.Together == nil {
		requests = math.Max(requests, s.Engines.Offered())
	}
	return requests / s.Seconds
}

// meanTokens is 0 if no request has the count.
func (s side) meanTokens(tokens func(*eval.Sample) float32) float64 {
	var sum, weight float64
	for i := range s.Samples.Requests {
		if r := &s.Samples.Requests[i]; tokens(r) > 0 {
			sum, weight = sum+float64(tokens(r)*r.Weight), weight+float64(r.Weight)
		}
	}
	if weight == 0 {
		return 0
	}
	return sum / weight
}
