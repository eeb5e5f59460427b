package engines

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Loads returns each group's load and health as of the last counted scrapes. Groups past the limit are merged into the overflow group.
func (t *Tracker) Loads(now time.Time, maxGroups int) []tally.Load {
	t.mu.Lock()
	defer t.mu.Unlock()
	byGroup := map[selector.Group][]*engine{}
	for _, e := range t.engines {
		// An engine's KV gauge may have other labels than its load.
		hasKVGaugeOnly := !e.isEngine() && e.last.Levels[source.KVUsage].Known && now.Sub(e.seen) <= e.silenceLimit()
		if hasKVGaugeOnly || t.isPresent(e, now) {
			byGroup[e.group] = append(byGroup[e.group], e)
		}
	}
	for id, g := range t.groups {
		if id.Policy == noPolicy && g.Outage() != nil && len(g.silent) == 0 && byGroup[id.Group] == nil {
			byGroup[id.Group] = []*engine{} // A group whose engines are all gone shows 0 of them.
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
		switch level := e.level(role); {
		case *into == nil:
			*into = level
		case level != nil:
			**into = combine(**into, *level)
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
	return withOverflow(conditions, maxGroups, (*tally.Condition).Merge)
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
	overdue, byKey := t.overdue(e, i)
	c.Merge(tally.Condition{Overdue: overdue, OverdueBy: byKey})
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
			if id := e.groupID(i); oldest.Value > limit*(1+histogram.OnBound) {
				breaches[id]++
			} else if histogram.IsCount(limit) {
				breaches[id] += 0 // The policy has such a limit, so it gets a gauge of 0.
			}
		}
	}
	return withOverflow(breaches, maxGroups, func(into *float64, count float64) { *into += count })
}

// withOverflow merges the groups past the limit, in the order of their names, into their policy's overflow group.
func withOverflow[V any](byGroup map[tally.GroupID]V, maxGroups int, merge func(into *V, value V)) map[tally.GroupID]V {
	ids := slices.SortedFunc(maps.Keys(byGroup), func(a, b tally.GroupID) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), a.Policy-b.Policy)
	})
	for _, id := range ids[min(len(ids), maxGroups):] {
		overflow := tally.GroupID{Policy: id.Policy, Group: selector.Overflow}
		sum := byGroup[overflow]
		merge(&sum, byGroup[id])
		byGroup[overflow] = sum
		delete(byGroup, id)
	}
	return byGroup
}

// asReplica describes the engine's present state, given how many of its requests are overdue.
func (e *engine) asReplica(overdue float64) tally.Replica {
	r := tally.Replica{
		Name: e.name(), Prefill: e.leg == health.Prefill, Overdue: overdue,
		Running: e.level(source.Running), Waiting: e.level(source.Waiting), KVUsage: e.level(source.KVUsage),
	}
	switch {
	case e.health.State == tally.Stalled:
		r.Trouble = tally.IsStalled
	case e.health.IsDead():
		r.Trouble = tally.IsDown
	case overdue > 0:
		r.Trouble = tally.Starved
	}
	return r
}

// level returns a gauge of the last scrape, or nil if it had no value.
func (e *engine) level(role source.Role) *float64 {
	if !e.last.Levels[role].Known {
		return nil
	}
	return new(e.last.Levels[role].Value)
}

// overdue returns the requests that the engine holds past any of a policy's limits, and past each one.
func (t *Tracker) overdue(e *engine, i int) (count float64, byKey [policy.NumKeys]float64) {
	if !e.deathNoted {
		byKey = e.held.Overdue(e.Source, &t.limits[i])
	}
	return slices.Max(byKey[:]), byKey
}
