package enginemetrics

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// levelLifetime is how long a gauge stands without a new point, as in Prometheus.
const levelLifetime = 5 * time.Minute

// Loads returns the last settled levels and health. Groups past the limit are merged into the overflow group.
func (t *Tracker) Loads(now time.Time, maxGroups int) []tally.Load {
	t.mu.Lock()
	defer t.mu.Unlock()
	byGroup := map[selector.Group][]*engine{}
	for _, e := range t.engines {
		if e.isPresent(now) || slices.ContainsFunc(e.levels[:], func(l level) bool { return l.stands(now) }) {
			byGroup[e.group] = append(byGroup[e.group], e)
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
			e.addLoad(&loads[len(loads)-1], now)
		}
	}
	return loads
}

func (l level) stands(now time.Time) bool { return l.known && now.Sub(l.seen) <= levelLifetime }

func (e *engine) addLoad(l *tally.Load, now time.Time) {
	sum := func(a, b float64) float64 { return a + b }
	merge := func(into **float64, role source.Role, combine func(a, b float64) float64) {
		if held := e.levels[role]; held.stands(now) && *into == nil {
			*into = &held.value
		} else if held.stands(now) {
			**into = combine(**into, held.value)
		}
	}
	if e.isPresent(now) {
		l.Engines[e.health.state]++
	}
	merge(&l.Running, source.Running, sum)
	merge(&l.Waiting, source.Waiting, sum)
	merge(&l.KVUsage, source.KVUsage, func(a, b float64) float64 { return max(a, b) })
}

// Breaches counts, for each policy with a limit on waiting, the engines in which a request has already waited past it.
// Groups past the limit are merged into their policy's overflow group.
func (t *Tracker) Breaches(now time.Time, maxGroups int) map[tally.GroupID]float64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	breaches := map[tally.GroupID]float64{}
	for _, e := range t.engines {
		oldest := e.levels[source.OldestWait]
		if !oldest.stands(now) {
			continue
		}
		for i := range e.policies.All() {
			limit := inf
			for _, c := range t.policies[i].Criteria {
				if (c.Key == policy.ServerQueue || c.Key == policy.ServerTTFT) && !c.Scales() {
					limit = min(limit, c.MaxMS/1000)
				}
			}
			if id := (tally.GroupID{Policy: i, Group: e.group}); oldest.value > limit*(1+onBound) {
				breaches[id]++
			} else if limit != inf {
				breaches[id] += 0
			}
		}
	}
	ids := slices.SortedFunc(maps.Keys(breaches), func(a, b tally.GroupID) int { return cmp.Or(cmp.Compare(a.Group, b.Group), a.Policy-b.Policy) })
	for _, id := range ids[min(len(ids), maxGroups):] {
		breaches[tally.GroupID{Policy: id.Policy, Group: selector.Overflow}] += breaches[id]
		delete(breaches, id)
	}
	return breaches
}
