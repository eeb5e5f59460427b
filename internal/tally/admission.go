package tally

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

const (
	maxCandidates = 4096
	// busySweeps is between how many different sweeps a group must come to be busy. One burst is not enough.
	busySweeps = 3
)

// candidates finds the busy groups among those that overflow, in bounded memory. It is a Misra-Gries summary:
// a group stays if it has more than one in maxCandidates of the votes, however many other names there are.
type candidates struct {
	seed   maphash.Seed
	byHash map[uint64]candidate
	sweep  int
}

type candidate struct {
	// id is set once the group is busy, so that a flood of names allocates nothing.
	id                       GroupID
	votes, sweeps, lastSweep int
	lastSeen                 int64
}

func (c *candidates) hash(policy int, key []byte) uint64 {
	return maphash.Bytes(c.seed, key) + uint64(policy)
}

func (c *candidates) vote(policy int, key []byte, now int64) {
	hash := c.hash(policy, key)
	entry, known := c.byHash[hash]
	if !known && len(c.byHash) == maxCandidates {
		c.decrementAll()
		return
	}
	if !known || entry.lastSweep != c.sweep {
		entry.sweeps++
		if entry.sweeps == busySweeps {
			entry.id = GroupID{policy, selector.Group(key)}
		}
	}
	entry.votes++
	entry.lastSweep, entry.lastSeen = c.sweep, now
	c.byHash[hash] = entry
}

func (c *candidates) decrementAll() {
	for hash, entry := range c.byHash {
		entry.votes--
		if entry.votes == 0 {
			delete(c.byHash, hash)
		} else {
			c.byHash[hash] = entry
		}
	}
}

// busy ends a sweep. It forgets the groups last seen before idleBefore, which would lose a place as soon as they had it.
func (c *candidates) busy(idleBefore int64) (busy []candidate) {
	c.sweep++
	maps.DeleteFunc(c.byHash, func(_ uint64, entry candidate) bool { return entry.lastSeen < idleBefore })
	for _, entry := range c.byHash {
		if entry.sweeps >= busySweeps {
			busy = append(busy, entry)
		}
	}
	return busy
}

// idleGroup is a group that may give up its place, unless it has changed since.
type idleGroup struct {
	id       GroupID
	revision uint64
	lastSeen int64
}

// admit gives each busy group a free place, or that of the group that has been idle longest.
func (s *Store) admit(idle []idleGroup, now int64) {
	s.mu.Lock()
	busy := s.candidates.busy(now - int64(s.settings.IdleAfter))
	s.mu.Unlock()
	slices.SortFunc(busy, func(a, b candidate) int { return cmp.Compare(b.votes, a.votes) })
	slices.SortStableFunc(idle, func(a, b idleGroup) int { return cmp.Compare(a.lastSeen, b.lastSeen) })
	for _, entry := range busy {
		idle = s.admitOne(entry, idle, now)
	}
}

func (s *Store) admitOne(entry candidate, idle []idleGroup, now int64) (stillIdle []idleGroup) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pc := s.policies[entry.id.Policy]
	if pc.groups[entry.id.Group] == nil {
		room := s.groups < s.settings.MaxGroups
		for ; !room && len(idle) > 0; idle = idle[1:] {
			room = s.remove(idle[0], now)
		}
		if !room {
			return nil
		}
		s.groups++
		pc.newGroup(entry.id.Group, now)
	}
	delete(s.candidates.byHash, s.candidates.hash(entry.id.Policy, []byte(entry.id.Group)))
	return idle
}

// remove drops a group whose totals have been delivered. What its windows
// still hold moves to the overflow group, so that the policy's gauges stay whole.
func (s *Store) remove(idle idleGroup, now int64) (removed bool) {
	pc := s.policies[idle.id.Policy]
	g := pc.groups[idle.id.Group]
	if g == nil || g.revision != idle.revision {
		return false
	}
	if !g.windowsAreEmpty() {
		overflow := pc.overflow(now)
		for _, bucket := range g.recent {
			overflow.recent.merge(bucket, pc.fine)
		}
		for i, w := range pc.windows {
			for _, bucket := range g.byWindow[i] {
				overflow.byWindow[i].merge(bucket, w.width)
			}
		}
	}
	delete(pc.groups, idle.id.Group)
	if idle.id.Group != selector.Overflow {
		s.groups--
	}
	return true
}
