package tally

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const (
	exemplarsPerCause = 3
	// latestMisses is how many of its misses a group remembers.
	latestMisses = 5
)

// Exemplar points to a request that missed.
type Exemplar struct {
	// Column is the counter that the request was added to.
	Column  int
	TraceID pcommon.TraceID
	SpanID  pcommon.SpanID
	Time    int64
	Weight  float64
}

// Miss points to one of a group's latest misses.
type Miss struct {
	TraceID pcommon.TraceID
	SpanID  pcommon.SpanID
	Time    int64
	Cause   judge.Cause
}

func (g *group) offerExemplar(column int, r *source.Request, event int64) {
	held := 0
	for i := range g.nextExemplars {
		if g.nextExemplars[i].Column == column {
			held++
		}
	}
	if held < exemplarsPerCause {
		g.nextExemplars = append(g.nextExemplars, Exemplar{column, r.TraceID, r.SpanID, event, r.Weight})
	}
}

// noteMiss overwrites the miss that arrived first, once the list is full.
func (g *group) noteMiss(m Miss) {
	if len(g.misses) < latestMisses {
		g.misses = append(g.misses, m)
		return
	}
	g.misses[g.oldestMiss] = m
	g.oldestMiss = (g.oldestMiss + 1) % latestMisses
}
