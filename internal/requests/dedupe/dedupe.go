// Package dedupe remembers which items were counted, in bounded memory.
package dedupe

import (
	"encoding/binary"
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
	high, low, id := binary.LittleEndian.Uint64(trace[:8]), binary.LittleEndian.Uint64(trace[8:]), binary.LittleEndian.Uint64(span[:])
	if high|low == 0 || id == 0 {
		return None
	}
	return max(1, Fingerprint(mix(mix(mix(high)^low)^id)))
}

// With identifies one of several things that the item holds. Called on None, it goes by the text alone.
func (f Fingerprint) With(text string) Fingerprint {
	return max(1, Fingerprint(mix(uint64(f)^xxhash.Sum64String(text))))
}

// mix is the finaliser of SplitMix64: one to one, and every bit moves every other. Ids need not be random.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Set remembers an item for at least the horizon, or until capacity newer
// ones have come, and for at most twice as long. It keeps two generations, so
// that forgetting is clearing the older one. It is safe for concurrent use.
type Set struct {
	horizon  int64
	capacity int

	mu sync.Mutex
	// slots are two hash tables with linear probing, each at most half full.
	// They are interleaved, so that looking in both costs one cache miss.
	slots        [][2]Fingerprint
	newer, older generation
	// maxCapacity is how far the set may grow, and forgot is true if it has dropped items.
	maxCapacity int
	forgot      bool
}

// The table grows in a few large steps, since each moves every item while batches wait.
const minSlots, growth = 1024, 8

// generation is one of the two tables.
type generation struct {
	column, count int
	first, last   int64
}

// New returns an empty set. Its memory follows the items that it holds, up to 32 bytes for each unit of capacity.
func New(horizon time.Duration, capacity int) *Set {
	return &Set{horizon: int64(horizon), capacity: capacity, older: generation{column: 1}}
}

// GrowUpTo lets the set double its capacity in place of forgetting, as long as that stays within the limit.
func (s *Set) GrowUpTo(capacity int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.maxCapacity = capacity
}

// Forgot reports whether any item has been forgotten, so that its repeat would be taken for new.
func (s *Set) Forgot() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.forgot
}

// Check remembers the items, and sets repeated[i] to whether items[i] was seen before.
func (s *Set) Check(items []Fingerprint, repeated []bool, at time.Time) {
	now := at.UnixNano()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.age(now)
	s.reserve(s.newer.count + len(items))
	s.prefetch(items)
	for i, item := range items {
		repeated[i] = item != None && !s.add(item, now)
	}
}

func (s *Set) age(now int64) {
	if s.newer.count > 0 && now-s.newer.first >= s.horizon {
		s.rotate()
	}
	if now-s.older.last > s.horizon {
		s.forgetOlder()
	}
}

func (s *Set) rotate() {
	s.forgetOlder()
	s.newer, s.older = s.older, s.newer
}

// reserve makes room for a generation of that many items, or of the capacity if that is less.
func (s *Set) reserve(items int) {
	size := 2 * s.capacity
	if len(s.slots) >= min(2*items, size) {
		return
	}
	for size/growth >= max(2*items, minSlots) {
		size /= growth
	}
	old := s.slots
	s.slots = make([][2]Fingerprint, size)
	clear(s.slots) // A fresh page that is read before it is written faults twice.
	for _, pair := range old {
		for column, item := range pair {
			if item != None {
				*s.find(column, item) = item
			}
		}
	}
}

// grow makes both generations the older one of a set twice the size.
func (s *Set) grow() {
	old := s.slots
	s.capacity *= 2
	s.slots = make([][2]Fingerprint, 2*s.capacity)
	for _, pair := range old {
		for _, item := range pair {
			if item != None {
				*s.find(s.older.column, item) = item
			}
		}
	}
	s.older.count += s.newer.count
	s.older.last = s.newer.last
	s.newer.count = 0
}

func (s *Set) forgetOlder() {
	if s.older.count == 0 {
		return
	}
	for i := range s.slots {
		s.slots[i][s.older.column] = None
	}
	s.older.count, s.forgot = 0, true
}

// add reports whether the item is new.
func (s *Set) add(item Fingerprint, now int64) bool {
	slot := s.find(s.newer.column, item)
	if *slot == item || *s.find(s.older.column, item) == item {
		return false
	}
	if s.newer.count == s.capacity {
		if s.older.count > 0 && 2*s.capacity <= s.maxCapacity {
			s.grow()
		} else {
			s.rotate()
		}
		slot = s.find(s.newer.column, item)
	}
	if s.newer.count == 0 {
		s.newer.first = now
	}
	*slot, s.newer.last = item, now
	s.newer.count++
	return true
}

func (s *Set) home(item Fingerprint) int {
	index, _ := bits.Mul64(uint64(item), uint64(len(s.slots)))
	return int(index)
}

// find returns the slot that holds the item, or the empty one where it belongs.
func (s *Set) find(column int, item Fingerprint) *Fingerprint {
	for i := s.home(item); ; i++ {
		if i == len(s.slots) {
			i = 0
		}
		if slot := &s.slots[i][column]; *slot == item || *slot == None {
			return slot
		}
	}
}

// prefetch reads each item's slot without branching on it, so that the cache misses overlap.
func (s *Set) prefetch(items []Fingerprint) {
	var sum Fingerprint
	for _, item := range items {
		sum += s.slots[s.home(item)][0]
	}
	runtime.KeepAlive(sum)
}
