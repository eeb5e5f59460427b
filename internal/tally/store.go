package tally

import (
	"hash/maphash"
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
	// IdleAfter is how long a group must have had no count before a busy one may take its place.
	IdleAfter time.Duration
}

// Store holds the groups of each policy. It is safe for concurrent use.
type Store struct {
	settings Settings

	mu         sync.Mutex
	policies   []*policyCounts
	groups     int
	candidates candidates
	// overflowed is true if an overflow group was counted in since the last sweep.
	overflowed bool
}

func newStore(layouts []Layout, settings Settings, now time.Time) *Store {
	s := &Store{settings: settings, candidates: candidates{seed: maphash.MakeSeed(), byHash: map[uint64]candidate{}}}
	for _, layout := range layouts {
		s.policies = append(s.policies, newPolicyCounts(layout, settings.Lateness, now.UnixNano()))
	}
	return s
}

// group finds or makes a group; without room for one, it returns the overflow group.
func (s *Store) group(policy int, key []byte, now int64) (g *group, overflowed bool) {
	pc := s.policies[policy]
	if g = pc.groups[selector.Group(key)]; g != nil {
		return g, false
	}
	if s.groups < s.settings.MaxGroups {
		s.groups++
		return pc.newGroup(selector.Group(key), now), false
	}
	s.overflowed = true
	s.candidates.vote(policy, key, now)
	return pc.overflow(now), true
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
// removes each expired group, and lets busy groups take the places of idle ones. Only a group whose counts have been
// delivered goes. It reports whether any count went to an overflow group since the last sweep.
func (s *Store) Sweep(at time.Time, delivered func(id GroupID, revision uint64) bool) (overflowed bool) {
	now := at.UnixNano()
	var expired, idle []idleGroup
	s.eachGroup(func(id GroupID, pc *policyCounts, g *group) {
		g.exemplars, g.nextExemplars = g.nextExemplars, nil
		pc.fold(g, pc.end(now))
		switch unused := now - g.lastSeen; {
		case unused > pc.longest && g.windowsAreEmpty():
			expired = append(expired, idleGroup{id, g.revision, g.lastSeen})
		case unused > int64(s.settings.IdleAfter) && id.Group != selector.Overflow:
			idle = append(idle, idleGroup{id, g.revision, g.lastSeen})
		}
	})
	// delivered may wait for a pipeline, so it is called without the lock.
	undelivered := func(g idleGroup) bool { return !delivered(g.id, g.revision) }
	for _, g := range slices.DeleteFunc(expired, undelivered) {
		s.mu.Lock()
		s.remove(g, now)
		s.mu.Unlock()
	}
	s.admit(slices.DeleteFunc(idle, undelivered), now)
	s.mu.Lock()
	defer s.mu.Unlock()
	overflowed, s.overflowed = s.overflowed, false
	return overflowed
}

// Copy returns the groups of each policy as of now, and changes nothing.
func (s *Store) Copy(now time.Time) [][]GroupCounts {
	copies := make([][]GroupCounts, len(s.policies))
	s.eachGroup(func(id GroupID, pc *policyCounts, g *group) {
		counts := GroupCounts{
			Group: id.Group, Start: g.start, LastSeen: g.lastSeen, Revision: g.revision, Totals: slices.Clone(g.totals), Exemplars: g.exemplars,
			Misses: slices.Clone(g.misses), Windows: make([]Window, len(pc.windows)),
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
