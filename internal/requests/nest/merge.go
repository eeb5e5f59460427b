package nest

import (
	"cmp"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// merge makes one span of a call's: the latencies of the one with most evidence, and a failure or an id from any.
func (c *call) merge() Span {
	if len(c.nodes) == 1 {
		return c.nodes[0].Span
	}
	nodes := c.ownNodes()
	merged := slices.MaxFunc(nodes, func(a, b *node) int {
		return cmp.Or(cmp.Compare(a.evidence(), b.evidence()), cmp.Compare(a.length(), b.length()))
	}).Span
	request := *merged.Request
	merged.Request = &request
	// The innermost span is the one that an engine's may name as its parent, and its id is the engine's own.
	slices.SortStableFunc(nodes, func(a, b *node) int {
		return cmp.Or(cmp.Compare(b.inner, a.inner), cmp.Compare(b.length(), a.length()))
	})
	for _, n := range nodes {
		r := n.Request
		request.TraceID, request.SpanID, request.ParentID = r.TraceID, r.SpanID, r.ParentID
		if r.ID != "" {
			request.ID, request.JoinID = r.ID, r.JoinID
		}
		if r.Success == judge.Failed {
			request.Success = judge.Failed
		}
		request.InputTokens = cmp.Or(request.InputTokens, r.InputTokens)
		request.OutputTokens = cmp.Or(request.OutputTokens, r.OutputTokens)
		request.HasOutputTokens = request.HasOutputTokens || r.HasOutputTokens
	}
	return merged
}

// ownNodes leaves out a span that covers several calls, and those around it.
func (c *call) ownNodes() []*node {
	nodes := slices.Clone(c.nodes)
	for _, wide := range c.nodes {
		if wide.inner < 2 {
			continue
		}
		enclosesWide := func(n *node) bool { return n == wide || (n.inner > 0 && n.length() >= wide.length()) }
		if rest := slices.DeleteFunc(slices.Clone(nodes), enclosesWide); len(rest) > 0 {
			nodes = rest
		}
	}
	return nodes
}

// evidence ranks proof of how the call ended over TTFT, and TTFT over TPOT.
func (n *node) evidence() (rank int) {
	r := n.Request
	for _, has := range [...]bool{r.Success != judge.Unverified, r.Values[policy.ClientTTFT].Known(), r.Values[policy.ClientTPOT].Known()} {
		rank *= 2
		if has {
			rank++
		}
	}
	return rank
}

func (n *node) length() int64 { return n.Request.End - n.Request.Start }
