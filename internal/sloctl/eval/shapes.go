package eval

import (
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// TopLimitMS is more than a day, which no request takes.
const TopLimitMS = 1e8

// roundLimits are those with two significant digits, from a millisecond up.
var roundLimits = func() (list []float64) {
	for decade := 1.0; decade < TopLimitMS; decade *= 10 {
		for tenths := 10.0; tenths < 100; tenths++ {
			list = append(list, tenths*decade/10)
		}
	}
	return list
}()

// shape is a request with each latency rounded up, so that every round limit judges it as it would the request.
type shape struct {
	// steps are positions in roundLimits, or its length for a latency above them all.
	steps   [policy.NumKeys]uint16
	reasons [policy.NumKeys]judge.Reason
	success judge.Success
}

// shapes has the weight of each.
type shapes map[shape]float64

func (s *shapes) add(p *policy.Policy, r *source.Request) {
	rounded := shape{success: r.Success}
	for _, c := range p.Criteria {
		step, _ := slices.BinarySearch(roundLimits, r.Values[c.Key].MS)
		rounded.steps[c.Key], rounded.reasons[c.Key] = uint16(step), r.Values[c.Key].Reason
	}
	if *s == nil {
		*s = shapes{}
	}
	(*s)[rounded] += r.Weight
}

func (s shape) value(key policy.Key) judge.Value {
	if int(s.steps[key]) == len(roundLimits) {
		return judge.Value{MS: math.MaxFloat64, Reason: s.reasons[key]}
	}
	return judge.Value{MS: roundLimits[s.steps[key]], Reason: s.reasons[key]}
}

func (s shapes) judgedBy(p *policy.Policy) tally.Requests {
	counts := tally.NewRequests(p)
	var request source.Request
	judged := tally.Judged{Request: &request}
	for rounded, weight := range s {
		for _, c := range p.Criteria {
			request.Values[c.Key] = rounded.value(c.Key)
		}
		request.Success, request.Weight = rounded.success, weight
		judged.Judgement = judge.Request(p, &request.Observation)
		counts.Add(&judged)
	}
	return counts
}
