// Package tally keeps counters and event-time windows for each group, and
// derives bounds from them. It takes the time as an argument.
package tally

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// Settings hold for every policy of a store.
type Settings struct {
	Lateness time.Duration
	// MinRateSpan is the shortest stretch over which a rate is given.
	MinRateSpan time.Duration
	// MaxGroups bounds the groups of all policies together, overflow groups aside.
	MaxGroups int
}

// Store holds the groups of each policy. It is safe for concurrent use.
type Store struct {
	settings Settings

	mu       sync.Mutex
	policies []*policyCounts
	groups   int
}

func newStore(layouts []Layout, settings Settings, now time.Time) *Store {
	s := &Store{settings: settings}
	for _, layout := range layouts {
		s.policies = append(s.policies, newPolicyCounts(layout, settings.Lateness, now.UnixNano()))
	}
	return s
}

// group finds or makes a group; without room for one, it returns the overflow group.
func (s *Store) group(pc *policyCounts, key []byte, now int64) (g *group, overflowed bool) {
	if g = pc.groups[selector.Group(key)]; g != nil {
		return g, false
	}
	if s.groups < s.settings.MaxGroups {
		s.groups++
		return pc.newGroup(selector.Group(key), now), false
	}
	if g = pc.groups[selector.Overflow]; g == nil {
		g = pc.newGroup(selector.Overflow, now)
	}
	return g, true
}

// eventTime places an unknown or future time at now.
func eventTime(event, now int64) int64 {
	if event <= 0 || event > now {
		return now
	}
	return event
}

// GroupID identifies a group within a store.
type GroupID struct {
	Policy int
	Group  selector.Group
}

// eachGroup visits the groups in a stable order. It takes the lock for one group at a time, so that counting goes on meanwhile.
func (s *Store) eachGroup(visit func(id GroupID, pc *policyCounts, g *group)) {
	for i, pc := range s.policies {
		s.mu.Lock()
		keys := slices.AppendSeq(make([]selector.Group, 0, len(pc.groups)), maps.Keys(pc.groups))
		s.mu.Unlock()
		slices.Sort(keys)
		for _, key := range keys {
			s.mu.Lock()
			if g := pc.groups[key]; g != nil {
				visit(GroupID{i, key}, pc, g)
			}
			s.mu.Unlock()
		}
	}
}

// Sweep is the upkeep before a flush. It makes the exemplars gathered since the last sweep visible to snapshots,
// and removes each idle group whose counts have been delivered.
func (s *Store) Sweep(now time.Time, delivered func(id GroupID, revision uint64) bool) {
	s.eachGroup(func(id GroupID, pc *policyCounts, g *group) {
		g.exemplars, g.nextExemplars = g.nextExemplars, nil
		pc.fold(g, pc.end(now.UnixNano()))
		if pc.idle(g, now.UnixNano()) && delivered(id, g.revision) {
			delete(pc.groups, id.Group)
			if id.Group != selector.Overflow {
				s.groups--
			}
		}
	})
}

// Copy returns the groups of each policy as of now, and changes nothing.
func (s *Store) Copy(now time.Time) [][]GroupCounts {
	copies := make([][]GroupCounts, len(s.policies))
	s.eachGroup(func(id GroupID, pc *policyCounts, g *group) {
		counts := GroupCounts{
			Group: id.Group, Start: g.start, Revision: g.revision, Totals: slices.Clone(g.totals), Exemplars: g.exemplars,
			Windows: make([]Window, len(pc.windows)),
		}
		for i, w := range pc.windows {
			counts.Windows[i] = w.sum(g.byWindow[i], g.recent, pc.end(now.UnixNano()), pc.Windowed, s.settings.MinRateSpan)
		}
		copies[id.Policy] = append(copies[id.Policy], counts)
	})
	return copies
}

// Delivery is how much of a group a metrics pipeline has accepted.
type Delivery struct {
	// Totals is nil until real counts have been accepted.
	Totals []float64
	// Until is the time of the last accepted point.
	Until int64
}
