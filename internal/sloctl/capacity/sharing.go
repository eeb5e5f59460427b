package capacity

import (
	"cmp"
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
)

const (
	sharedResource = "the figures may be of several together, so give each engine its own service.instance.id"
	// mostOvertaken allows for preemption, and overtakenBy for tokens that come in one step.
	mostOvertaken, overtakenBy = 0.02, 50e6
)

// overtakenShare returns the share of requests that began well before an earlier one of their resource.
// One engine takes its queue in order. It is 0 unless the policy has a criterion that tells when requests began.
func overtakenShare(e *eval.Evaluation) float64 {
	criterion := slices.IndexFunc(e.Policy.Criteria, func(c policy.Criterion) bool { return c.Key == policy.ServerQueue || c.Key == policy.ServerTTFT })
	if criterion < 0 {
		return 0
	}
	type wait struct {
		resource uint64
		from, to int64
	}
	waits := make([]wait, 0, len(e.Samples.Requests))
	for i, s := range e.Samples.Requests {
		if ms := float64(e.Samples.Latencies[criterion][i]); s.Start > 0 && !math.IsNaN(ms) {
			waits = append(waits, wait{s.Resource, s.Start, s.Start + int64(ms*1e6)})
		}
	}
	slices.SortFunc(waits, func(a, b wait) int {
		return cmp.Or(cmp.Compare(a.resource, b.resource), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	})
	var overtaken float64
	for i := 1; i < len(waits); i++ {
		if waits[i].resource == waits[i-1].resource && waits[i].to < waits[i-1].to-overtakenBy {
			overtaken++
		}
	}
	return overtaken / float64(max(1, len(waits)))
}
