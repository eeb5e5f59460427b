package health

import (
	"maps"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/stored"
)

// Save returns the stored form.
func (g *Group) Save() stored.Availability {
	return stored.Availability{
		CountedUntil: g.countedUntil, Interval: g.Interval, Served: g.served[WholeOrDecode].save(), PrefillServed: g.served[Prefill].save(),
		NeedsPrefill: g.needsPrefill, Traffic: slices.Collect(maps.Values(g.traffic)), Outages: slices.Clone(g.outages),
	}
}

// RestoreGroup is the inverse of Save.
func RestoreGroup(from *stored.Availability, counter Counter) *Group {
	g := NewGroup(from.CountedUntil, counter)
	g.Interval, g.needsPrefill, g.outages, g.restored = from.Interval, from.NeedsPrefill, from.Outages, true
	g.prefillUntil = from.CountedUntil
	g.served[WholeOrDecode].restore(from.Served)
	g.served[Prefill].restore(from.PrefillServed)
	for _, c := range from.Traffic {
		g.traffic[c.Start] = c
	}
	return g
}
