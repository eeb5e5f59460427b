package compare

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
)

// The measures of what an engine was asked to do around one request. They rest on arrivals and lengths alone.
// The number in flight would not do: a slower build raises it, and would so explain its own slowness away.
const (
	ownPrompt = iota
	ownOutput
	promptsJustBefore
	outputsAround
	outputsLongBefore
	numMeasures
)

// The times over which other requests count, in mean lifetimes of a request.
const (
	prefillReach = 0.03
	batchReach   = 0.5
	backlogReach = 2
)

type demand [numMeasures]float32

// meanLifetime is in seconds, over both runs. It is 0 if the requests have no times.
func meanLifetime(sides ...side) float64 {
	var sum, count float64
	for _, s := range sides {
		for i := range s.count() {
			if r := s.request(i); r.Start > 0 && r.End > r.Start {
				sum += float64(r.End-r.Start) / 1e9
				count++
			}
		}
	}
	return sum / max(1, count)
}

// demands has one for each request.
func (s side) demands(lifetime float64) []demand {
	all := make([]demand, s.count())
	for i := range all {
		r := s.request(i)
		all[i][ownPrompt] = float32(math.Log1p(max(0, float64(r.InputTokens))))
		all[i][ownOutput] = float32(math.Log1p(max(0, float64(r.OutputTokens))))
	}
	if lifetime == 0 {
		return all
	}
	prompt := func(r *eval.Sample) float64 { return float64(r.Weight) * float64(max(1, r.InputTokens)) }
	output := func(r *eval.Sample) float64 { return float64(r.Weight) * float64(max(1, r.OutputTokens)) }
	s.addEarlier(all, promptsJustBefore, prompt, prefillReach*lifetime)
	s.addEarlier(all, outputsAround, output, batchReach*lifetime)
	s.addLater(all, outputsAround, output, batchReach*lifetime)
	s.addEarlier(all, outputsLongBefore, output, backlogReach*lifetime)
	return all
}

// addEarlier adds the tokens of the requests that came before each one, which fade over reach seconds.
func (s side) addEarlier(all []demand, measure int, tokens func(*eval.Sample) float64, reach float64) {
	var sum float64
	for i := range all {
		sum *= math.Exp(-s.gap(i) / reach)
		all[i][measure] += float32(sum)
		sum += tokens(s.request(i))
	}
}

// addLater is addEarlier for the requests that came after.
func (s side) addLater(all []demand, measure int, tokens func(*eval.Sample) float64, reach float64) {
	var sum float64
	for i := len(all) - 1; i >= 0; i-- {
		sum *= math.Exp(-s.gap(i+1) / reach)
		all[i][measure] += float32(sum)
		sum += tokens(s.request(i))
	}
}
