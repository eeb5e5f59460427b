// Package dedupe remembers which items were counted, in fixed memory.
package dedupe

import (
	"math/bits"
	"runtime"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Fingerprint stands for an item. With two million remembered, about one new
// item in ten million million is taken for a repeat. Fingerprints are saved
// with the state, so the way they are computed must not change.
type Fingerprint uint64

// None is the fingerprint of an item that has no identity, and is never a repeat.
const None Fingerprint = 0

// OfSpan identifies a span by its ids.
func OfSpan(trace pcommon.TraceID, span pcommon.SpanID) Fingerprint {
	if trace.IsEmpty() || span.IsEmpty() {
		return None
	}
	var ids [len(trace) + len(span)]byte
	copy(ids[copy(ids[:], trace[:]):], span[:])
	return max(1, Fingerprint(xxhash.Sum64(ids[:])))
}

// Set remembers an item for at least the horizon, or until capacity newer
// ones have come, and for at most twice as long. It keeps two generations, so
// that forgetting is clearing the older one. It is safe for concurrent use.
type Set struct {
	horizon  int64
	capacity int

	mu           sync.Mutex
	newer, older generation
}

// generation is a hash table with linear probing, at most half full.
type generation struct {
	slots       []Fingerprint
	count       int
	first, last int64
}

// New returns an empty set. It takes 32 bytes for each unit of capacity once it is used.
func New(horizon time.Duration, capacity int) *Set {
	return &Set{horizon: int64(horizon), capacity: capacity}
}

// Check remembers the items, and sets repeated[i] to whether items[i] was seen before.
func (s *Set) Check(items []Fingerprint, repeated []bool, at time.Time) {
	now := at.UnixNano()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.age(now)
	s.newer.prefetch(items)
	s.older.prefetch(items)
	for i, item := range items {
		repeated[i] = item != None && !s.add(item, now)
	}
}

func (s *Set) age(now int64) {
	if s.newer.slots == nil {
		s.newer.slots, s.older.slots = make([]Fingerprint, 2*s.capacity), make([]Fingerprint, 2*s.capacity)
	}
	if s.newer.count > 0 && now-s.newer.first >= s.horizon {
		s.rotate()
	}
	if now-s.older.last > s.horizon {
		s.older.clear()
	}
}

func (s *Set) rotate() {
	s.older.clear()
	s.newer, s.older = s.older, s.newer
}

// add tells whether the item is new.
func (s *Set) add(item Fingerprint, now int64) bool {
	slot := s.newer.find(item)
	if *slot == item || (s.older.count > 0 && *s.older.find(item) == item) {
		return false
	}
	if s.newer.count == s.capacity {
		s.rotate()
		slot = s.newer.find(item)
	}
	if s.newer.count == 0 {
		s.newer.first = now
	}
	*slot, s.newer.last = item, now
	s.newer.count++
	return true
}

func (g *generation) home(item Fingerprint) int {
	index, _ := bits.Mul64(uint64(item), uint64(len(g.slots)))
	return int(index)
}

// find returns the slot that holds the item, or the empty one where it belongs.
func (g *generation) find(item Fingerprint) *Fingerprint {
	for i := g.home(item); ; i++ {
		if i == len(g.slots) {
			i = 0
		}
		if g.slots[i] == item || g.slots[i] == None {
			return &g.slots[i]
		}
	}
}

// prefetch reads each item's slot without branching on it, so that the cache misses overlap.
func (g *generation) prefetch(items []Fingerprint) {
	if g.count == 0 {
		return
	}
	var sum Fingerprint
	for _, item := range items {
		sum += g.slots[g.home(item)]
	}
	runtime.KeepAlive(sum)
}

func (g *generation) clear() {
	if g.count > 0 {
		clear(g.slots)
		g.count = 0
	}
}
