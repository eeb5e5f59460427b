// Package join finds the engine's span of a client's request.
package join

import (
	"hash/maphash"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// The ways in which a span is found, in order of preference.
const (
	byID = iota
	byOtherID
	byParent
	numWays
)

var seed = maphash.MakeSeed()

// key is a hash, so that a long id takes no more room than a short one.
type key struct {
	way  int
	hash uint64
}

// slot is where the requests and spans that share a key meet. Two spans are enough to show that it is ambiguous.
type slot struct {
	key     key
	holders int
	spans   [2]*span
}

type span struct {
	identity
	observation judge.Observation
}

type identity struct {
	trace pcommon.TraceID
	span  pcommon.SpanID
}

// Index joins requests and spans, whichever comes first. Its zero value is ready. It is for one goroutine.
type Index struct{ slots map[key]*slot }

// Ticket is a request's or a span's hold on its slots.
type Ticket [numWays]*slot

func (x *Index) hold(id, otherID string, parent identity) (t Ticket) {
	if x.slots == nil {
		x.slots = map[key]*slot{}
	}
	hashes := [numWays]uint64{maphash.String(seed, id), maphash.String(seed, otherID), maphash.Comparable(seed, parent)}
	for way, known := range [numWays]bool{id != "", otherID != "", !parent.span.IsEmpty()} {
		if !known {
			continue
		}
		k := key{way, hashes[way]}
		if x.slots[k] == nil {
			x.slots[k] = &slot{key: k}
		}
		t[way] = x.slots[k]
		t[way].holders++
	}
	return t
}

// AddClient enters a client's request.
func (x *Index) AddClient(r *source.Request) Ticket {
	return x.hold(r.JoinID, r.JoinID, identity{r.TraceID, r.SpanID})
}

// AddServer enters an engine's span. An exact repeat changes nothing.
func (x *Index) AddServer(r *source.Request) Ticket {
	t := x.hold(r.JoinID, r.OtherJoinID, identity{r.TraceID, r.ParentID})
	added := &span{identity{r.TraceID, r.SpanID}, r.Observation}
	for _, s := range t {
		switch {
		case s == nil:
		case s.spans[0] == nil:
			s.spans[0] = added
		case s.spans[1] == nil && *s.spans[0] != *added:
			s.spans[1] = added
		}
	}
	return t
}

// Release gives up a ticket. A span is forgotten once no ticket holds its slots.
func (x *Index) Release(t Ticket) {
	for _, s := range t {
		if s == nil {
			continue
		}
		s.holders--
		if s.holders == 0 {
			delete(x.slots, s.key)
		}
	}
}

func (t Ticket) spans() [2]*span {
	for _, s := range t {
		if s != nil && s.spans[0] != nil {
			return s.spans
		}
	}
	return [2]*span{}
}

// Found reports whether any span has come for a client's ticket.
func (t Ticket) Found() bool { return t.spans()[0] != nil }

// Complete gives a client's observation its server values, or the reason why it has none.
func (t Ticket) Complete(client *judge.Observation) {
	reason := judge.SeveralSpans
	switch spans := t.spans(); {
	case spans[0] == nil:
		return
	case spans[1] == nil:
		client.Join(&spans[0].observation)
		return
	case spans[0].identity == spans[1].identity && !spans[0].span.IsEmpty():
		reason = judge.ConflictingSpans
	}
	for key := range (policy.ServerKeys &^ policy.KeySet(0).With(policy.ServerITL)).All() {
		client.Values[key] = judge.Value{Reason: reason}
	}
	client.Phases = judge.NoPhases
}
