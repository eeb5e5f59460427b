package engines

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Loads returns the last settled levels and health. Groups past the limit are merged into the overflow group.
func (t *Tracker) Loads(now time.Time, maxGroups int) []tally.Load {
	t.mu.Lock()
	defer t.mu.Unlock()
	byGroup := map[selector.Group][]*engine{}
	for _, e := range t.engines {
		// An engine's KV gauge may have other labels than its load.
		if t.isPresent(e, now) || (!e.isEngine() && e.last.Levels[source.KVUsage].Known && now.Sub(e.seen) <= e.silenceLimit()) {
			byGroup[e.group] = append(byGroup[e.group], e)
		}
	}
	for id, g := range t.groups {
		if id.Policy == noPolicy && g.Outage() != nil && len(g.silent) == 0 {
			byGroup[id.Group] = append(byGroup[id.Group], nil...)
		}
	}
	var loads []tally.Load
	for i, group := range slices.Sorted(maps.Keys(byGroup)) {
		if i < maxGroups {
			loads = append(loads, tally.Load{Group: group})
		} else if i == maxGroups {
			loads = append(loads, tally.Load{Group: selector.Overflow})
		}
		for _, e := range byGroup[group] {
			e.addLoad(&loads[len(loads)-1])
		}
	}
	return loads
}

func (e *engine) addLoad(l *tally.Load) {
	sum := func(a, b float64) float64 { return a + b }
	merge := func(into **float64, role source.Role, combine func(a, b float64) float64) {
		if level := e.last.Levels[role]; level.Known && *into == nil {
			*into = &level.Value
		} else if level.Known {
			**into = combine(**into, level.Value)
		}
	}
	if e.isEngine() {
		l.Engines[e.health.State]++
	}
	merge(&l.Running, source.Running, sum)
	merge(&l.Waiting, source.Waiting, sum)
	merge(&l.KVUsage, source.KVUsage, func(a, b float64) float64 { return max(a, b) })
}

// Conditions returns how the engines of each policy's groups stand. Groups past the limit are merged into their policy's overflow group.
func (t *Tracker) Conditions(now time.Time, maxGroups int) map[tally.GroupID]tally.Condition {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := map[tally.GroupID]*tally.Condition{}
	for id, g := range t.groups {
		if id.Policy != noPolicy {
			all[id] = &tally.Condition{Outage: g.outage()}
		}
	}
	heard := map[tally.GroupID]bool{}
	for _, e := range t.engines {
		for id := range e.groupIDs() {
			if c := all[id]; c != nil && e.isFollowed() {
				heard[id] = heard[id] || t.isPresent(e, now)
				t.addCondition(c, e, id.Policy, now)
			}
		}
	}
	conditions := map[tally.GroupID]tally.Condition{}
	for id, c := range all {
		c.Silent = c.Silent && !heard[id]
		slices.Sort(c.Stalled)
		slices.Sort(c.MaybeStalled)
		slices.Sort(c.Unscraped)
		conditions[id] = *c
	}
	return withOverflow(conditions, maxGroups, func(into *tally.Condition, c tally.Condition) { into.Merge(c) })
}

func (t *Tracker) addCondition(c *tally.Condition, e *engine, i int, now time.Time) {
	if e.seen.After(c.LastScrape) {
		c.LastScrape = e.seen
	}
	if !t.isPresent(e, now) {
		// One model's recording may end before another's.
		c.Silent = c.Silent || !t.fromFiles || e.held.Load() > 0
		return
	}
	var overdue float64
	if !e.deathNoted {
		byKey := e.held.Overdue(e.Source, &t.limits[i])
		overdue = slices.Max(byKey[:])
		c.Merge(tally.Condition{Overdue: overdue, OverdueBy: byKey})
	}
	c.Replicas = append(c.Replicas, e.asReplica(overdue))
	switch {
	case e.health.State == tally.Stalled:
		c.Stalled = append(c.Stalled, e.name())
	case e.health.MaybeStalled:
		c.MaybeStalled = append(c.MaybeStalled, e.name())
	case e.health.Unscraped:
		c.Unscraped = append(c.Unscraped, e.name())
	}
}

// Breaches counts, for each policy with a limit on waiting, the engines in which a request has already waited past it.
// Groups past the limit are merged into their policy's overflow group.
func (t *Tracker) Breaches(now time.Time, maxGroups int) map[tally.GroupID]float64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	breaches := map[tally.GroupID]float64{}
	for _, e := range t.engines {
		oldest := e.last.Levels[source.OldestWait]
		if !oldest.Known || now.Sub(e.seen) > levelLifetime {
			continue
		}
		for i := range e.policies.All() {
			limit := min(t.limits[i][policy.ServerQueue], t.limits[i][policy.ServerTTFT])
			if id := (tally.GroupID{Policy: i, Group: e.group}); oldest.Value > limit*(1+histogram.OnBound) {
				breaches[id]++
			} else if histogram.IsCount(limit) {
				breaches[id] += 0
			}
		}
	}
	return withOverflow(breaches, maxGroups, func(into *float64, count float64) { *into += count })
}

func withOverflow[V any](byGroup map[tally.GroupID]V, maxGroups int, merge func(into *V, value V)) map[tally.GroupID]V {
	ids := slices.SortedFunc(maps.Keys(byGroup), func(a, b tally.GroupID) int { return cmp.Or(cmp.Compare(a.Group, b.Group), a.Policy-b.Policy) })
	for _, id := range ids[min(len(ids), maxGroups):] {
		overflow := tally.GroupID{Policy: id.Policy, Group: selector.Overflow}
		sum := byGroup[overflow]
		merge(&sum, byGroup[id])
		byGroup[overflow] = sum
		delete(byGroup, id)
	}
	return byGroup
}
