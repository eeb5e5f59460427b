package eval

import (
	"sort"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Steps returns the limits that are worth trying for a criterion, rising: bucket boundaries, or else round figures.
func (e *Evaluation) Steps(key policy.Key) []float64 {
	if e.Population == EngineMetrics {
		return e.boundaries(key)
	}
	return roundLimits
}

// Least returns the first of the rising limits that holds, where all above it hold too.
func Least(limits []float64, holds func(ms float64) bool) (ms float64, found bool) {
	if i := sort.Search(len(limits), func(i int) bool { return holds(limits[i]) }); i < len(limits) {
		return limits[i], true
	}
	return 0, false
}

// StepForShare returns the least of the Steps that a share of the offered requests certainly pass.
func (e *Evaluation) StepForShare(key policy.Key, share float64) (ms float64, found bool) {
	return Least(e.Steps(key), func(ms float64) bool {
		alone := &policy.Policy{Criteria: []policy.Criterion{{Key: key, MaxMS: ms, Target: share}}}
		return e.Under(alone).Evidence().ReachesTarget(0)
	})
}

// Under returns the figures by another policy, which has some of this one's keys, and limits from Steps. Spans need KeepShapes.
// Which requests are overdue, and which were driven away, stays as the evaluation's own limits have it.
func (e *Evaluation) Under(p *policy.Policy) *Evaluation {
	other := *e
	other.Policy, other.Requests, other.Counts = p, e.shapes.judgedBy(p), nil
	if e.Engines == nil {
		return &other
	}
	other.Engines = new(e.Engines.Unjudged(p))
	for i, c := range p.Criteria {
		split := e.histogramOf(c.Key).Split(c.MaxMS / 1000)
		other.Engines.AddObservations(i, split.Pass, split.Fail, split.Unknown)
	}
	if e.Population == EngineMetrics {
		other.checkHistograms()
	}
	if e.mismatch == e.Evidence().SpanShortfall() { // The gate finds that one for itself, by the new limits.
		other.mismatch = ""
	}
	return &other
}

// Measures tells whether the telemetry gives one of the policy's latencies for a share of the requests that finished.
func (e *Evaluation) Measures(key policy.Key, share float64) bool {
	alone := e.Under(&policy.Policy{Criteria: []policy.Criterion{{Key: key, MaxMS: TopLimitMS}}})
	known, unknown := alone.CriterionCount(0, judge.Pass), alone.CriterionCount(0, judge.CriterionUnknown)
	if e.Population != EngineMetrics { // A request that failed is a miss, whatever it lacks.
		return known > 0 && unknown-e.Requests.Failed() <= (1-share)*e.Requests.Total()
	}
	// An engine that made no second token, as for embeddings, may still fill its histogram of TPOT with zeros.
	noGaps := e.roles[source.ITL] && e.Policy.Keys().Has(policy.ServerITL) && e.histogramOf(policy.ServerITL).Total() == 0
	if key == policy.ServerTPOT && noGaps {
		return false
	}
	return known > 0 && unknown <= (1-share)*(known+unknown) && len(alone.histogramDoubts) == 0
}

// Counted returns the requests that the figures rest on.
func (e *Evaluation) Counted() float64 {
	if e.Population == EngineMetrics {
		return e.Engines.With(tally.Finished)
	}
	return e.Requests.Total()
}
