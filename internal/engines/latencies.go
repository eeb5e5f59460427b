package engines

import (
	"cmp"
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/ledger"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// The criterion that each histogram measures, at an engine and at a gateway.
var (
	serverKeys = map[source.Role]policy.Key{
		source.TTFT: policy.ServerTTFT, source.E2E: policy.ServerE2E, source.Queue: policy.ServerQueue,
		source.TPOT: policy.ServerTPOT, source.ITL: policy.ServerITL,
	}
	clientKeys = map[source.Role]policy.Key{source.TTFT: policy.ClientTTFT, source.E2E: policy.ClientE2E, source.TPOT: policy.ClientTPOT}
)

// TightestLimits returns, for each latency that some policy limits, the least limit in seconds.
func TightestLimits(policies []config.CompiledPolicy) map[source.Role]float64 {
	tightest := map[source.Role]float64{}
	for _, cp := range policies {
		limits := ledger.LimitsOf(cp.Policy)
		for _, keys := range []map[source.Role]policy.Key{serverKeys, clientKeys} {
			for role, key := range keys {
				if limit := limits[key]; limit < cmp.Or(tightest[role], math.Inf(1)) {
					tightest[role] = limit
				}
			}
		}
	}
	return tightest
}

// histogramScope is how much of a request an engine's histograms cover.
type histogramScope uint8

const (
	wholeRequest histogramScope = iota
	prefillLeg
	decodeLeg
)

func (t *Tracker) scopeOf(e *engine, policy int) histogramScope {
	switch g := t.groups[e.groupID(policy)]; {
	case e.leg == health.Prefill:
		return prefillLeg
	case g != nil && g.NeedsPrefill():
		return decodeLeg
	default:
		return wholeRequest
	}
}

// measures reports whether a role's histogram counts in this scope, and whether it has the whole latency.
// The prefill leg counts for TTFT and the queue, and the decode leg for the rest. Only the times per token lie in one leg.
func (s histogramScope) measures(role source.Role) (counts, whole bool) {
	if s == wholeRequest {
		return true, true
	}
	isWait := role == source.TTFT || role == source.Queue
	return isWait == (s == prefillLeg), role == source.TPOT || role == source.ITL
}

func criterionOf(kind *source.Source, role source.Role) (key policy.Key, found bool) {
	if kind.Gateway {
		key, found = clientKeys[role]
	} else {
		key, found = serverKeys[role]
	}
	return key, found
}

// countObservations splits a histogram's new observations at the limit of the criterion that it measures.
func (t *Tracker) countObservations(counts tally.Engines, kind *source.Source, g scrape.Gain, scope histogramScope) {
	key, found := criterionOf(kind, g.Role)
	measured, whole := scope.measures(g.Role)
	p := counts.Columns.Policy
	for i, c := range p.Criteria {
		if !found || !measured || c.Key != key {
			continue
		}
		s := g.Counts.Split(c.MaxMS / 1000)
		if c.Scales() { // The limit grows with a request's tokens, which a histogram does not give.
			s.Fail, s.Unknown = 0, s.Unknown+s.Fail
		}
		if !whole { // The other leg may have taken it past the limit.
			s.Pass, s.Unknown = 0, s.Unknown+s.Pass
		}
		counts.AddObservations(i, s.Pass/g.Repeats, s.Fail/g.Repeats, s.Unknown/g.Repeats)
		switch {
		case g.Exponential && kind.Relayed:
			t.warnOnce("The Datadog Agent spreads each bucket over a distribution, so the bounds from it are estimates; turn histogram_buckets_as_distributions off for true ones")
		case !g.Exponential && s.Cut != nil && !t.HasSpans:
			t.warnLimitInBucket(p, c, s.Cut)
		}
	}
}

// doubtPasses turns passes into unknowns, up to a share of each criterion's observations.
func doubtPasses(counts tally.Engines, share float64) {
	for i, c := range counts.Columns.Policy.Criteria {
		if c.Key == policy.ServerITL {
			continue // It counts gaps, not requests.
		}
		doubted := min(counts.Observations(i, judge.Pass), share*counts.Observed(i))
		counts.AddObservations(i, -doubted, 0, doubted)
	}
}

// reportLatencies passes a scrape's buckets to OnLatencies. Split at any limit, they give what countObservations and doubtPasses would.
func (t *Tracker) reportLatencies(id tally.GroupID, d *scrape.Delta, scope histogramScope, doubtedShare float64) {
	if t.OnLatencies == nil {
		return
	}
	for _, c := range t.policies[id.Policy].Criteria {
		var buckets histogram.Histogram
		var doubted float64
		for _, g := range d.Gains {
			key, found := criterionOf(d.Source, g.Role)
			measured, whole := scope.measures(g.Role)
			if !found || key != c.Key || !measured || (d.Source.Gateway && g.Ending != source.Finished) {
				continue
			}
			for _, b := range g.Counts {
				b.Count /= g.Repeats
				buckets = append(buckets, b)
			}
			if !whole {
				doubted = math.Inf(1)
			}
		}
		if d.Source.AbortsMayBeFinished && c.Key != policy.ServerITL {
			doubted += doubtedShare * buckets.Total()
		}
		if len(buckets) > 0 {
			t.OnLatencies(id, c.Key, buckets.DoubtLowest(doubted), d.At)
		}
	}
}
