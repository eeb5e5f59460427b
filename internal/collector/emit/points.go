package emit

import (
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Points is everything there is to say at one flush, to any pipeline.
type Points struct {
	at     int64
	groups []groupCounts
	gauges map[owner][]gauge
	// owners are the keys of gauges, in a stable order.
	owners []owner
}

// NewPoints reads a snapshot. The schemas are those of its policies, and every point will carry the time.
func NewPoints(snapshot *tally.Snapshot, at time.Time, requests, engines, offered []*CounterSchema) *Points {
	pts := &Points{at: at.UnixNano(), gauges: map[owner][]gauge{}}
	for i := range snapshot.Policies {
		p := &snapshot.Policies[i]
		pts.addPolicy(p.Policy)
		pts.addRequests(p, requests[i])
		pts.addEngines(p, engines[i], snapshot.IgnoreStopped)
		pts.addOffered(p, snapshot.IgnoreStopped)
		for j := range p.Offered {
			pts.groups = append(pts.groups, groupCounts{offered[i], &p.Offered[j]})
		}
	}
	if !slices.ContainsFunc(snapshot.Policies, func(p tally.PolicySnapshot) bool { return len(p.Windows) == 0 }) {
		pts.addStates(snapshot)
	}
	for _, load := range snapshot.Loads {
		pts.addLoad(load)
	}
	for i := range snapshot.Outages {
		pts.groups = append(pts.groups, groupCounts{OutageCounters, &snapshot.Outages[i]})
	}
	return pts
}

// CounterSchema maps the columns of one policy's groups to counters.
type CounterSchema struct {
	policy   string
	counters []counter
}

type counter struct {
	kind
	column int
	// shownBy is a column that must be above 0 for the counter to be sent, or always.
	shownBy int
}

const always = -1

func (schema *CounterSchema) add(column int, k kind) { schema.addIf(always, column, k) }

func (schema *CounterSchema) addIf(shownBy, column int, k kind) {
	schema.counters = append(schema.counters, counter{k, column, shownBy})
}

func (c *counter) shown(totals []float64) bool { return c.shownBy == always || totals[c.shownBy] > 0 }

type groupCounts struct {
	schema *CounterSchema
	*tally.GroupCounts
}

type gauge struct {
	kind
	value float64
}

func (pts *Points) gauge(o owner, k kind, value float64) {
	gauges := pts.gauges[o]
	if gauges == nil {
		pts.owners = append(pts.owners, o)
	}
	pts.gauges[o] = append(gauges, gauge{k, value})
}

func (pts *Points) bounds(o owner, m *metrics.Metric, b tally.Bounds, attributes ...attribute) {
	attributes = slices.Clip(attributes)
	if !b.NoLower {
		pts.gauge(o, kindOf(m, append(attributes, lowerBound)...), b.Lower)
	}
	pts.gauge(o, kindOf(m, append(attributes, upperBound)...), b.Upper)
}

func windowAttribute(w tally.Window) attribute {
	return attribute{metrics.WindowKey, config.FormatWindow(w.Length)}
}
