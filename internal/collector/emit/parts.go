package emit

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// part is the series that travel in one export: a group's counters, or its gauges.
type part struct {
	id  partID
	add func()
	// unsent marks counters that have counts which the pipeline has not accepted.
	unsent bool
}

type partID struct {
	owner
	// schema is nil for gauges.
	schema *CounterSchema
}

func (k groupKey) partID() partID { return partID{owner{k.schema.policy, k.group}, k.schema} }

func (e *export) counterParts(points *Points) (parts []part) {
	live := make(map[groupKey]bool, len(points.groups))
	for _, counts := range points.groups {
		key := groupKey{counts.schema, counts.Group}
		live[key] = true
		parts = append(parts, part{key.partID(), func() { e.addCounters(key, counts.GroupCounts) }, !e.groups[key].has(counts.Revision)})
	}
	for key, p := range e.groups {
		if !live[key] {
			parts = append(parts, part{id: key.partID(), add: func() { e.endCounters(key, p) }})
		}
	}
	return parts
}

func (e *export) gaugeParts(points *Points) (parts []part) {
	var live map[owner][]gauge
	if !e.final {
		live = points.gauges
		for _, o := range points.owners {
			parts = append(parts, part{id: partID{owner: o}, add: func() { e.addGauges(o, live[o]) }})
		}
	}
	for o := range e.gauges {
		if live[o] == nil {
			parts = append(parts, part{id: partID{owner: o}, add: func() { e.addGauges(o, nil) }})
		}
	}
	return parts
}

// addGauges adds an owner's gauges, and marks as stale those that it had and no longer has.
func (e *export) addGauges(o owner, gauges []gauge) {
	live := make(map[kind]bool, len(gauges))
	for _, g := range gauges {
		live[g.kind] = true
		e.payload.add(series{o, g.kind}, 0, e.at, g.value)
	}
	for _, g := range e.gauges[o] {
		if !live[g.kind] {
			e.payload.addStale(series{o, g.kind}, 0, e.at)
		}
	}
	e.onAccepted(func() {
		if gauges == nil {
			delete(e.gauges, o)
		} else {
			e.gauges[o] = gauges
		}
	})
}

// order keeps a backend that refuses some exports from refusing the same series for ever. What has been refused
// longest goes first, which suits a quota. Every second failing flush is shuffled instead, because a backend may
// as well refuse each flush's first export, or each export that has one certain series.
func (e *export) order(parts []part) {
	if !e.final && e.failures > 0 && e.failures%2 == 0 {
		rand.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		return
	}
	urgency := func(p part) int {
		if e.final && p.unsent { // The last flush may run out of time.
			return math.MaxInt
		}
		return e.refusals[p.id]
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(urgency(b), urgency(a)) })
}
