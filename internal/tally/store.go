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

// Store holds one policy of groups for each policy. It is safe for concurrent use.
type Store struct {
	settings Settings

	mu       sync.Mutex
	policies []*policyCounts
	groups   int
}

func newStore(layouts []Layout, settings Settings, now time.Time) *Store {
	b := &Store{settings: settings}
	for _, layout := range layouts {
		b.policies = append(b.policies, newPolicyCounts(layout, settings.Lateness, now.UnixNano()))
	}
	return b
}

// group finds or makes a group; without room for one, it returns the overflow group.
func (b *Store) group(s *policyCounts, key []byte, now int64) (g *group, overflowed bool) {
	if g = s.groups[selector.Group(key)]; g != nil {
		return g, false
	}
	if b.groups < b.settings.MaxGroups {
		b.groups++
		return s.newGroup(selector.Group(key), now), false
	}
	if g = s.groups[selector.Overflow]; g == nil {
		g = s.newGroup(selector.Overflow, now)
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
func (b *Store) eachGroup(visit func(id GroupID, s *policyCounts, g *group)) {
	for i, s := range b.policies {
		b.mu.Lock()
		keys := slices.AppendSeq(make([]selector.Group, 0, len(s.groups)), maps.Keys(s.groups))
		b.mu.Unlock()
		slices.Sort(keys)
		for _, key := range keys {
			b.mu.Lock()
			if g := s.groups[key]; g != nil {
				visit(GroupID{i, key}, s, g)
			}
			b.mu.Unlock()
		}
	}
}

// Sweep is the upkeep before a flush. It puts up the exemplars gathered since the last sweep,
// and removes each idle group of which delivered says that its counts have been sent.
func (b *Store) Sweep(now time.Time, delivered func(id GroupID, revision uint64) bool) {
	b.eachGroup(func(id GroupID, s *policyCounts, g *group) {
		g.exemplars, g.nextExemplars = g.nextExemplars, nil
		s.fold(g, s.end(now.UnixNano()))
		if s.idle(g, now.UnixNano()) && delivered(id, g.revision) {
			delete(s.groups, id.Group)
			if id.Group != selector.Overflow {
				b.groups--
			}
		}
	})
}

// Copy returns the groups of each policy as of now, and changes nothing.
func (b *Store) Copy(now time.Time) [][]GroupCounts {
	copies := make([][]GroupCounts, len(b.policies))
	b.eachGroup(func(id GroupID, s *policyCounts, g *group) {
		counts := GroupCounts{
			Group: id.Group, Start: g.start, Revision: g.revision, Totals: slices.Clone(g.totals), Exemplars: g.exemplars,
			Windows: make([]Window, len(s.windows)),
		}
		for i, w := range s.windows {
			counts.Windows[i] = w.sum(g.byWindow[i], g.recent, s.end(now.UnixNano()), s.Windowed, b.settings.MinRateSpan)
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
