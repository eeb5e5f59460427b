package emit

import (
	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// OfferedCounters lists the counters of every request that a policy was offered.
func OfferedCounters(p *policy.Policy) *CounterSchema {
	schema, columns := &CounterSchema{policy: p.Name}, tally.OfferedColumns{Policy: p}
	for by := range tally.NumSeenBy {
		for o := range tally.NumOfferedOutcomes {
			outcome, seenBy := attribute{metrics.OutcomeKey, o.String()}, attribute{metrics.SeenByKey, by.String()}
			schema.addIf(columns.Seen(by), columns.Requests(by, tally.Joint, o), kindOf(metrics.OfferedRequests, outcome, seenBy))
			for i, c := range p.Criteria {
				if c.Target != 0 {
					k := kindOf(metrics.OfferedCriterionRequests, outcome, seenBy, attribute{metrics.CriterionKey, c.Key.String()})
					schema.addIf(columns.Seen(by), columns.Requests(by, i, o), k)
				}
			}
		}
	}
	return schema
}

// addStates adds the state of each group. A policy that has none yet has a state of its own, so that its silence shows.
func (pts *Points) addStates(snapshot *tally.Snapshot) {
	for i, p := range assess.Snapshot(snapshot) {
		name := snapshot.Policies[i].Policy.Name
		if len(p.Groups) == 0 {
			pts.gauge(owner{policy: name}, kindOf(metrics.State), float64(p.State.Severity()))
		}
		// The spans and the engines of one name may be two groups. The first is the worse.
		sent := map[owner]bool{}
		for _, g := range p.Groups {
			if o := (owner{name, g.Key}); !sent[o] {
				sent[o] = true
				pts.gauge(o, kindOf(metrics.State), float64(g.State.Severity()))
			}
		}
	}
}
