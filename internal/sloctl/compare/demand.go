package compare

import (
	"math"
	"sort"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
)

// The measures of what an engine was asked to do around one request. They rest on arrivals and lengths alone.
// The number in flight would not do: a slower build raises it, and would so explain its own slowness away.
const (
	ownPrompt = iota
	ownOutput
	promptsJustBefore
	promptsDuring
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

// usualRequest is the mean over both runs. Its seconds are 0 if the requests have no times.
type usualRequest struct{ seconds, outputTokens float64 }

func usualRequestOf(sides ...side) usualRequest {
	var seconds, tokens, count float64
	for _, s := range sides {
		for i := range s.count() {
			if r := s.request(i); r.Start > 0 && r.End > r.Start {
				seconds += float64(r.End-r.Start) / 1e9
				tokens += float64(max(1, r.OutputTokens))
				count++
			}
		}
	}
	return usualRequest{seconds / max(1, count), tokens / max(1, count)}
}

// life is how many seconds a request would last at the usual pace. One with a short answer still waits for a prefill.
func (u usualRequest) life(r *eval.Sample) float64 {
	return u.seconds * max(prefillReach, float64(max(1, r.OutputTokens))/u.outputTokens)
}

// demands has one for each request.
func (s side) demands(usual usualRequest) []demand {
	all := make([]demand, s.count())
	for i := range all {
		r := s.request(i)
		all[i][ownPrompt] = float32(math.Log1p(max(0, float64(r.InputTokens))))
		all[i][ownOutput] = float32(math.Log1p(max(0, float64(r.OutputTokens))))
	}
	lifetime := usual.seconds
	if lifetime == 0 {
		return all
	}
	prompt := func(r *eval.Sample) float64 { return float64(r.Weight) * float64(max(1, r.InputTokens)) }
	output := func(r *eval.Sample) float64 { return float64(r.Weight) * float64(max(1, r.OutputTokens)) }
	s.addEarlier(all, promptsJustBefore, prompt, prefillReach*lifetime)
	s.addPromptsDuring(all, prompt, usual)
	s.addEarlier(all, outputsAround, output, batchReach*lifetime)
	s.addLater(all, outputsAround, output, batchReach*lifetime)
	s.addEarlier(all, outputsLongBefore, output, backlogReach*lifetime)
	return all
}

// addPromptsDuring adds the prompt tokens a second that arrived in each request's usual life.
func (s side) addPromptsDuring(all []demand, tokens func(*eval.Sample) float64, usual usualRequest) {
	upTo := make([]float64, len(all)+1)
	for i := range all {
		upTo[i+1] = upTo[i] + tokens(s.request(i))
	}
	for i := range all {
		r := s.request(i)
		life := usual.life(r)
		end := sort.Search(len(all), func(j int) bool { return float64(arrival(s.request(j))-arrival(r))/1e9 > life })
		all[i][promptsDuring] = float32((upTo[end] - upTo[i+1]) / life)
	}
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
