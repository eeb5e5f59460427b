package eval

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Sample is one request, for the questions that need them one by one.
type Sample struct {
	// Start and End are Unix nanoseconds; 0 where unknown.
	Start, End int64
	// Resource tells apart the engines or clients that reported the requests.
	Resource uint64
	// Token counts are 0 where unknown.
	Weight, InputTokens, OutputTokens float32
	Outcome                           judge.Outcome
	Failed                            bool
	// Failing and Unknown are its criteria that did not pass.
	Failing, Unknown policy.KeySet
}

// Samples are an evaluation's requests, in the order in which they were read.
type Samples struct {
	Requests []Sample
	// Latencies has a list for each criterion, with each request's value in milliseconds, or NaN.
	Latencies [][]float32
}

func (s *Samples) add(p *policy.Policy, j *tally.Judged) {
	r := j.Request
	s.Requests = append(s.Requests, Sample{
		Start: r.Start, End: r.End, Resource: r.Resource, Weight: float32(r.Weight), InputTokens: float32(r.InputTokens), OutputTokens: float32(r.OutputTokens),
		Outcome: j.Judgement.Outcome, Failed: r.Success == judge.Failed, Failing: j.Judgement.Failed, Unknown: j.Judgement.Unknown,
	})
	if s.Latencies == nil {
		s.Latencies = make([][]float32, len(p.Criteria))
	}
	for i, c := range p.Criteria {
		ms := math.NaN()
		if value := r.Values[c.Key]; value.Known() {
			ms = value.MS
		}
		s.Latencies[i] = append(s.Latencies[i], float32(ms))
	}
}
