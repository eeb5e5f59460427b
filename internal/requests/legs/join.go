// Package legs handles requests whose prefill and decode run on separate engines, each of which reports its own leg.
package legs

import (
	"container/list"
	"slices"
	"sync"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/requests/dedupe"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const (
	// longestDecode is how long a prefill leg is kept. Its decode leg is reported only when the answer ends.
	longestDecode = 30 * time.Minute
	// maxHandOver is how far a decode leg's start may lie from its prefill leg's end. Beyond it, the id was reused.
	maxHandOver = int64(time.Minute)
	// maxEngines bounds the roles that are remembered. They are learnt again from the next requests.
	maxEngines = 10_000
)

// Leg is what one engine reported of a request, which may turn out to be all of it.
type Leg struct {
	Request  source.Request
	Policies selector.PolicySet
	Group    []byte
	// ID stands for the request's id, and Span for the report itself. Either may be None.
	ID, Span dedupe.Fingerprint
	Engine   uint64
	// Prefill is true if the setting selects the engine, and Labelled if the engine has every attribute which it names.
	Prefill, Labelled bool
}

// handOver is the moment that two legs share.
func (l *Leg) handOver() int64 {
	if l.Prefill {
		return l.Request.End
	}
	return l.Request.Start
}

// slot includes the time, so that an id which every request reuses does not make one long list.
type slot struct {
	id      dedupe.Fingerprint
	prefill bool
	period  int64
}

func (l *Leg) slot() slot { return slot{l.ID, l.Prefill, l.handOver() / maxHandOver} }

type kept struct {
	*Leg
	since   time.Time
	queue   *list.List
	element *list.Element
	// counted is true once the leg's request has been returned for counting. joinedTo is the decode span of a joined prefill leg.
	counted  bool
	joined   bool
	joinedTo dedupe.Fingerprint
}

// role is what the join has learnt of an engine that does not prefill.
type role uint8

const (
	unknownRole role = iota
	decodesOnly
	servesWhole
)

// Join makes one request of two legs. It is safe for concurrent use.
type Join struct {
	// Timeout is the wait for a leg that has already ended, and MaxLegs bounds those that are kept.
	Timeout time.Duration
	MaxLegs int

	mu     sync.Mutex
	bySlot map[slot][]*kept
	// Both are oldest first. Legs stay in brief for Timeout, and in lasting for longestDecode.
	brief, lasting list.List
	roles          map[uint64]role
	sawPrefill     bool
}

// IsWhole reports whether a leg needs no join: its engine is known to serve whole requests, and no prefill leg matches it.
func (j *Join) IsWhole(leg *Leg) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return !leg.Prefill && j.roles[leg.Engine] == servesWhole && j.partner(leg) == nil
}

// Peek returns what is known so far of a decode leg's request.
func (j *Join) Peek(decode *Leg) judge.Observation {
	j.mu.Lock()
	defer j.mu.Unlock()
	o := decode.Request.Observation
	if prefill := j.partner(decode); prefill != nil {
		o.AddPrefillLeg(&prefill.Request.Observation)
	} else if decode.Labelled || j.roles[decode.Engine] == decodesOnly {
		o.LackPrefillLeg()
	}
	return o
}

// Add keeps a leg, and returns the requests that are now to be counted.
func (j *Join) Add(leg *Leg, now time.Time) (due []*Leg) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sawPrefill = j.sawPrefill || leg.Prefill
	added := &kept{Leg: leg}
	switch partner := j.partner(leg); {
	case partner != nil && leg.Prefill:
		due = j.join(added, partner, now)
	case partner != nil:
		due = j.join(partner, added, now)
	case leg.Prefill && leg.Request.Success != judge.Failed:
		j.keep(added, &j.lasting, now)
	default:
		j.keep(added, &j.brief, now)
	}
	for j.brief.Len()+j.lasting.Len() > j.MaxLegs {
		// The longer queue gives way, so that a flood of one kind cannot push out the other.
		if j.lasting.Len() > j.brief.Len() {
			j.drop(oldest(&j.lasting))
		} else {
			due = j.giveUp(oldest(&j.brief), now, due)
		}
	}
	return due
}

// Settle returns the requests whose other leg has not come in time, or all that still wait.
func (j *Join) Settle(now time.Time, all bool) (due []*Leg) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for j.brief.Len() > 0 && (all || now.Sub(oldest(&j.brief).since) >= j.Timeout) {
		due = j.giveUp(oldest(&j.brief), now, due)
	}
	// These count nothing. A request that its decode engine lost has no span, and is in that engine's metrics.
	for j.lasting.Len() > 0 && now.Sub(oldest(&j.lasting).since) >= longestDecode {
		j.drop(oldest(&j.lasting))
	}
	return due
}

// partner finds the other leg with the same id that is nearest in time.
func (j *Join) partner(leg *Leg) (nearest *kept) {
	own := leg.slot()
	least := maxHandOver
	for period := own.period - 1; period <= own.period+1; period++ {
		for _, other := range j.bySlot[slot{own.id, !own.prefill, period}] {
			if other.joined && other.joinedTo == leg.Span && leg.Span != dedupe.None {
				return other
			}
			if gap := distance(leg.handOver(), other.handOver()); !other.joined && gap < least {
				nearest, least = other, gap
			}
		}
	}
	return nearest
}

func distance(a, b int64) int64 { return max(a, b) - min(a, b) }

// join keeps the prefill leg a little longer, so that a decode span which is sent again gets the same stamp.
func (j *Join) join(prefill, decode *kept, now time.Time) []*Leg {
	j.learn(decode.Engine, decodesOnly)
	j.drop(decode)
	j.keep(prefill, &j.brief, now)
	countedAlone := prefill.counted && !prefill.joined
	prefill.counted, prefill.joined, prefill.joinedTo = true, true, decode.Span
	if countedAlone {
		return nil
	}
	decode.Request.AddPrefillLeg(&prefill.Request.Observation)
	decode.Request.Start = min(decode.Request.Start, prefill.Request.Start)
	return []*Leg{decode.Leg}
}

// giveUp ends the wait of a leg in the brief queue.
func (j *Join) giveUp(leg *kept, now time.Time, due []*Leg) []*Leg {
	j.drop(leg)
	switch {
	case leg.counted:
		return due
	case leg.Prefill: // It failed. It stays, so that a decode leg which follows all the same is not a second request.
		leg.counted = true
		j.keep(leg, &j.lasting, now)
	case j.roles[leg.Engine] == decodesOnly, leg.Labelled && !j.sawPrefill:
		leg.Request.LackPrefillLeg()
	default:
		j.learn(leg.Engine, servesWhole)
	}
	return append(due, leg.Leg)
}

func (j *Join) learn(engine uint64, r role) {
	if j.roles == nil || len(j.roles) >= maxEngines {
		j.roles = map[uint64]role{}
	}
	j.roles[engine] = r
}

func (j *Join) keep(leg *kept, queue *list.List, now time.Time) {
	j.drop(leg)
	leg.since, leg.queue = now, queue
	leg.element = queue.PushBack(leg)
	if j.bySlot == nil {
		j.bySlot = map[slot][]*kept{}
	}
	if leg.ID != dedupe.None {
		j.bySlot[leg.slot()] = append(j.bySlot[leg.slot()], leg)
	}
}

func (j *Join) drop(leg *kept) {
	if leg.queue == nil {
		return
	}
	leg.queue.Remove(leg.element)
	leg.queue = nil
	if rest := slices.DeleteFunc(j.bySlot[leg.slot()], func(other *kept) bool { return other == leg }); len(rest) > 0 {
		j.bySlot[leg.slot()] = rest
	} else {
		delete(j.bySlot, leg.slot())
	}
}

func oldest(queue *list.List) *kept { return queue.Front().Value.(*kept) }
