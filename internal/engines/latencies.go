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

// The criteria that each latency serves, from an engine and from a gateway.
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

// histogramScope is how much of a request an engine's histograms are of.
type histogramScope uint8

const (
	wholeRequest histogramScope = iota
	prefillLeg
	decodeLeg
)

func (t *Tracker) scopeOf(e *engine, policy int) histogramScope {
	switch g := t.groups[tally.GroupID{Policy: policy, Group: e.group}]; {
	case e.leg == health.Prefill:
		return prefillLeg
	case g != nil && g.NeedsPrefill():
		return decodeLeg
	default:
		return wholeRequest
	}
}

// measures tells whether a leg's histogram stands for a criterion, and whether it has all of that latency.
func (p histogramScope) measures(role source.Role) (speaks, whole bool) {
	isWait := role == source.TTFT || role == source.Queue
	return p == wholeRequest || isWait == (p == prefillLeg), p == wholeRequest || role == source.TPOT || role == source.ITL
}

func criterionOf(kind *source.Source, role source.Role) (key policy.Key, serves bool) {
	if kind.Gateway {
		key, serves = clientKeys[role]
	} else {
		key, serves = serverKeys[role]
	}
	return key, serves
}

// countObservations counts a histogram's new observations for the criterion that it serves.
func (t *Tracker) countObservations(counts tally.Engines, kind *source.Source, g scrape.Gain, leg histogramScope) {
	key, serves := criterionOf(kind, g.Role)
	speaks, whole := leg.measures(g.Role)
	p := counts.Columns.Policy
	for i, c := range p.Criteria {
		if !serves || !speaks || c.Key != key {
			continue
		}
		s := g.Counts.Split(c.MaxMS / 1000)
		if c.Scales() { // A histogram does not say how long a request was.
			s.Fail, s.Unknown = 0, s.Unknown+s.Fail
		}
		if !whole { // Nor how long its other leg took.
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

// doubtPasses makes a share of each criterion's observations unknown, as far as they were passes.
func doubtPasses(counts tally.Engines, share float64) {
	for i, c := range counts.Columns.Policy.Criteria {
		if c.Key == policy.ServerITL {
			continue // It counts gaps, not requests.
		}
		pass := counts.Observations(i, judge.Pass)
		doubted := min(pass, share*(pass+counts.Observations(i, judge.Fail)+counts.Observations(i, judge.CriterionUnknown)))
		counts.AddObservations(i, -doubted, 0, doubted)
	}
}

// reportLatencies passes on a scrape's buckets, so that splitting them at any limit gives what judge and doubtPasses would.
func (t *Tracker) reportLatencies(id tally.GroupID, d *scrape.Delta, leg histogramScope, doubtedShare float64) {
	if t.OnLatencies == nil {
		return
	}
	for _, c := range t.policies[id.Policy].Criteria {
		var buckets histogram.Histogram
		var doubted float64
		for _, g := range d.Gains {
			key, serves := criterionOf(d.Source, g.Role)
			speaks, whole := leg.measures(g.Role)
			if !serves || key != c.Key || !speaks || (d.Source.Gateway && g.Ending != source.Finished) {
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
