package engines

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// reporter is what an engine and a gateway have in common.
type reporter struct {
	scrape.ID
	policies selector.PolicySet
	group    selector.Group
	// attributes are those that chose its policies and group.
	attributes map[string]string
	// seen is when its last scrape came, by our clock.
	seen time.Time
}

func (r *reporter) groupID(policy int) tally.GroupID {
	return tally.GroupID{Policy: policy, Group: r.group}
}

// listener is the tracker as a scrape.Listener. It keeps those methods out of the tracker's API.
type listener struct{ *Tracker }

// Describe selects the policies and the group of an engine or a gateway by its attributes.
func (t listener) Describe(id scrape.ID, resource, labels pcommon.Map) {
	t.labels.SetResource(resource)
	for key, value := range labels.All() {
		if id.Source.Labels.NamesEngine(key) {
			t.labels.Offer(key, value)
		}
	}
	if model, found := labels.Get(id.Source.Labels.Model); found {
		t.labels.Offer(source.ResponseModel, model)
	}
	r := reporter{
		ID: id, policies: t.selector.Select(t.labels),
		group: selector.Group(t.labels.AppendGroup(nil)), attributes: t.labels.Found(),
	}
	if id.Source.Gateway {
		r.policies &= t.ofGateways
		t.gatewayOf(id).reporter = r
		return
	}
	r.policies &= t.ofEngines
	e := t.engineOf(id)
	r.seen = e.seen
	e.reporter, e.leg = r, health.WholeOrDecode
	if t.prefill != nil && t.prefill.Select(t.labels) != 0 {
		e.leg = health.Prefill
	}
	e.describe(resource, labels)
}

func (t *Tracker) reporterOf(id scrape.ID) *reporter {
	if id.Source.Gateway {
		return &t.gateways[id].reporter
	}
	return &t.engines[id].reporter
}
