package engines

import (
	"github.com/otelcol-slo/otelcol-slo/internal/engines/ledger"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// gateway is one model's series of a proxy in front of engines. It sees every request end, so it needs no ledger and has no health.
type gateway struct {
	reporter
	endings ledger.Endings
}

func (t *Tracker) gatewayOf(id scrape.ID) *gateway {
	if t.gateways[id] == nil {
		t.gateways[id] = &gateway{}
	}
	return t.gateways[id]
}

// countGateway counts what a gateway's scrape gained.
func (t *Tracker) countGateway(g *gateway, d *scrape.Delta) {
	if len(d.Gains) == 0 {
		return
	}
	ended := g.endings.Add(d)
	left := ended[tally.Abandoned]
	ended[tally.Abandoned] = 0
	t.byGateway[g.Source] |= g.policies
	for i := range g.policies.All() {
		forPolicy := reporter{ID: g.ID, policies: selector.Only(i), group: g.group}
		for kind, policies := range t.byGateway {
			if kind != g.Source && policies&forPolicy.policies != 0 {
				t.recordDoubt(&forPolicy, d.At, tally.TwoGateways)
			}
		}
		counts := tally.NewEngines(t.policies[i].Policy)
		counts.MarkGateway()
		// A policy with server criteria counts its requests at the engines, so the gateway's would count twice.
		if !t.policies[i].HasServerCriteria() {
			counts.AddResults(ended, left > 0)
			counts.AddAbandoned(tally.Unexplained, left)
		} else if left+ended[tally.EngineFailed]+ended[tally.Rejected] > 0 {
			t.recordDoubt(&forPolicy, d.At, tally.GatewayLosses)
		}
		for _, gain := range d.Gains {
			if gain.Ending == source.Finished { // How long it took to fail says nothing.
				t.countObservations(counts, g.Source, gain, wholeRequest)
			}
		}
		t.reportLatencies(g.groupID(i), d, wholeRequest, 0)
		t.spreadOverGap(g.groupID(i), counts, d)
	}
}
