package nest

import (
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// Span is what one policy takes from a library's span. It stands for a whole call once Calls returns it.
type Span struct {
	Request *source.Request
	Group   []byte
	Policy  int
	Process uint64
	Since   time.Time
}

// Calls gathers spans into calls. It is safe for concurrent use.
type Calls struct {
	// Wait is how long a call waits for more spans, and Memory how long a span is known, so that a straggler is not counted.
	Wait, Memory time.Duration
	MaxSpans     int

	mu    sync.Mutex
	index map[key][]*node
	// nodes are in the order of arrival, and those before the position waiting have all been counted.
	nodes   []*node
	waiting int
	// ready are the spans that need not wait past their batch.
	ready []*node
}

type node struct {
	Span
	call *call
	keys [numWays]key
	// inner is how many request spans are this one's children. With several, it covers retries or steps, and is no call itself.
	inner int
}

type call struct {
	nodes   []*node
	counted bool
}

// The ways in which a span is found.
const (
	bySpan = iota
	byParent
	byResponse
	byEnd
	numWays
)

const (
	// sameEnd is how far apart two libraries may see the end of one call, in nanoseconds.
	sameEnd = int64(100 * time.Millisecond)
	// maxPerKey and maxPerCall bound the work for one span.
	maxPerKey, maxPerCall = 64, 16
)

// key is a hash, or 0 for none.
type key uint64

var seed = maphash.MakeSeed()

func (n *node) key(way int, trace pcommon.TraceID, span pcommon.SpanID, id string, slot int64) key {
	type parts struct {
		way, policy int
		process     uint64
		trace       pcommon.TraceID
		span        pcommon.SpanID
		id          string
		slot        int64
	}
	return key(max(1, maphash.Comparable(seed, parts{way, n.Policy, n.Process, trace, span, id, slot})))
}

func (n *node) spanKey(way int, span pcommon.SpanID) key {
	if span.IsEmpty() {
		return 0
	}
	return n.key(way, n.Request.TraceID, span, "", 0)
}

func (n *node) endKey(offset int64) key {
	if n.Request.TraceID.IsEmpty() || n.Request.End == 0 {
		return 0
	}
	return n.key(byEnd, n.Request.TraceID, pcommon.SpanID{}, "", n.Request.End/sameEnd+offset)
}

// Add enters a span, and returns any call that has to be counted now, to make room. It keeps the request and the group.
func (c *Calls) Add(span Span) (due []Span) {
	n, r := &node{Span: span}, span.Request
	n.call = &call{nodes: []*node{n}}
	n.keys = [numWays]key{bySpan: n.spanKey(bySpan, r.SpanID), byParent: n.spanKey(byParent, r.ParentID), byEnd: n.endKey(0)}
	if r.ID != "" {
		n.keys[byResponse] = n.key(byResponse, pcommon.TraceID{}, pcommon.SpanID{}, r.ID, 0)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if parents := c.index[n.spanKey(bySpan, r.ParentID)]; len(parents) > 0 {
		parents[0].adopt(n)
	}
	for _, child := range c.index[n.spanKey(byParent, r.SpanID)] {
		n.adopt(child)
	}
	c.remember(n)
	// Nothing is above a root. Whatever is below an SDK's span ended first, and could add little.
	if r.ParentID.IsEmpty() && r.Layer == source.SDKLayer {
		c.ready = append(c.ready, n)
	}
	if len(c.nodes) > c.MaxSpans {
		due = c.finish(c.nodes[0], due)
		c.forgetOldest()
	}
	return due
}

// adopt makes one call of a span and its first child. Each further child is a call of its own.
func (n *node) adopt(child *node) {
	n.inner++
	if n.inner == 1 {
		n.call.absorb(child.call)
	}
}

func (c *call) absorb(other *call) {
	if c == other || len(c.nodes)+len(other.nodes) > maxPerCall {
		return
	}
	for _, n := range other.nodes {
		n.call = c
	}
	c.nodes = append(c.nodes, other.nodes...)
	c.counted = c.counted || other.counted
}

func (c *Calls) remember(n *node) {
	if c.index == nil {
		c.index = map[key][]*node{}
	}
	for _, k := range n.keys {
		if k != 0 && len(c.index[k]) < maxPerKey {
			c.index[k] = append(c.index[k], n)
		}
	}
	c.nodes = append(c.nodes, n)
}

func (c *Calls) forgetOldest() {
	n := c.nodes[0]
	c.nodes[0], c.nodes = nil, c.nodes[1:]
	c.waiting = max(0, c.waiting-1)
	for _, k := range n.keys {
		if rest := slices.DeleteFunc(c.index[k], func(other *node) bool { return other == n }); len(rest) > 0 {
			c.index[k] = rest
		} else {
			delete(c.index, k)
		}
	}
}

// Ready returns the calls that need not wait. Call it at the end of a batch.
func (c *Calls) Ready() (due []Span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, n := range c.ready {
		due = c.finish(n, due)
	}
	c.ready = nil
	return due
}

// Settle returns the calls that have waited long enough, or all of them.
func (c *Calls) Settle(now time.Time, all bool) (due []Span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ; c.waiting < len(c.nodes) && (all || now.Sub(c.nodes[c.waiting].Since) >= c.Wait); c.waiting++ {
		due = c.finish(c.nodes[c.waiting], due)
	}
	for c.waiting > 0 && now.Sub(c.nodes[0].Since) >= c.Memory {
		c.forgetOldest()
	}
	return due
}

// finish adds a node's call to due, unless it has been counted. It looks for twins only now,
// when parents have had time to arrive, since a parent is the surer sign of one call.
func (c *Calls) finish(n *node, due []Span) []Span {
	if n.call.counted {
		return due
	}
	for _, member := range n.call.nodes {
		for _, k := range [...]key{member.keys[byResponse], member.endKey(0), member.endKey(-1), member.endKey(1)} {
			for _, other := range c.index[k] {
				if member.isTwin(other) && !n.call.sharesLibrary(other.call) {
					n.call.absorb(other.call)
				}
			}
		}
	}
	if !n.call.counted {
		n.call.counted = true
		due = append(due, n.call.merge())
	}
	return due
}

// isTwin reports whether two spans are of one call, though neither is the other's parent.
func (n *node) isTwin(other *node) bool {
	a, b := n.Request, other.Request
	switch {
	case n.inner > 1 || other.inner > 1 || a.Start > b.End || b.Start > a.End:
		return false
	case a.ID != "" && b.ID != "":
		return a.ID == b.ID
	case a.OutputTokens != b.OutputTokens && a.OutputTokens > 0 && b.OutputTokens > 0:
		return false
	default:
		return max(a.End-b.End, b.End-a.End) <= sameEnd && slices.Equal(n.Group, other.Group) &&
			(a.Success == b.Success || a.Success == judge.Unverified || b.Success == judge.Unverified)
	}
}

// sharesLibrary keeps calls that run side by side apart: a library's two spans are two calls.
func (c *call) sharesLibrary(other *call) bool {
	return slices.ContainsFunc(c.nodes, func(a *node) bool {
		return slices.ContainsFunc(other.nodes, func(b *node) bool { return a.Request.Library == b.Request.Library })
	})
}
