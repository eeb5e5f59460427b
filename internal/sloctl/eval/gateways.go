package eval

import (
	"maps"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// gatewayRun sets the evaluations of a gateway's metrics apart from those of a client's spans.
const gatewayRun = "gateway metrics"

// attachGateways evaluates a client policy by its gateways' metrics. Spans may be of the same requests, so the two are never added.
func (e *evaluator) attachGateways(i int) {
	p, groups := e.Policies[i].Policy, e.engines.groups[i]
	whole := e.sumOfGroups(i)
	if whole.Counts[whole.Columns.Gateway()] == 0 {
		if e.engines.hasGateway {
			e.warn(e.About(p, "the gateway's metrics are not used, since its match or conditions select none of them"))
		}
		return
	}
	key := evaluationKey{policy: p}
	if len(e.evaluationsOf(i)) > 0 {
		if e.spansCover(i, whole) {
			e.warn(e.About(p, "the gateway's metrics show nothing that the client's requests lack, so only those are reported"))
			return
		}
		key.run = gatewayRun
	}
	for _, key.group = range slices.Sorted(maps.Keys(groups)) {
		counts, evaluation := groups[key.group], e.evaluation(key)
		evaluation.Population = EngineMetrics
		e.attachHealth(evaluation, i, key.group)
		if evaluation.Engines == nil {
			evaluation.Engines = &counts
		} else { // Several groups have overflowed into one.
			evaluation.Engines.MergeGroup(counts.Counts)
		}
	}
	if p.HasServerCriteria() && key.run == "" {
		e.noteMaybeLost(i, whole.Ended())
	}
	e.noteDoubts(i)
}

// spansCover tells that a client reported about as many requests as the metrics show, and all the misses that they prove.
func (e *evaluator) spansCover(i int, metrics tally.Engines) bool {
	if len(metrics.Doubts()) > 0 {
		return false
	}
	own := e.evaluationsOf(i)
	var missed float64
	for _, evaluation := range own {
		missed += evaluation.Requests.With(judge.Missed)
	}
	proved := metrics.Offered() - metrics.With(tally.Finished)
	for criterion, c := range metrics.Columns.Policy.Criteria {
		if c.Key.IsClient() {
			proved = max(proved, metrics.Observations(criterion, judge.Fail))
		}
	}
	return totalRequests(own) >= (1-assess.CoverageSlack)*metrics.Offered() && missed >= proved
}
