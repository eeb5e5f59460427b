package emit

import (
	"cmp"
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Settings are the same for every pipeline of a component.
type Settings struct {
	Resource       pcommon.Resource
	Scope, Version string
	Dimensions     []string
	Delta          bool
	ZeroHold       time.Duration
}

// PipelineSender sends points down one metrics pipeline. It remembers what that
// pipeline accepted, so a failed export is made good by the next one.
type PipelineSender struct {
	settings Settings
	next     consumer.Metrics

	// mu is released while the pipeline has a payload, so that a slow one holds up nothing else.
	mu     sync.Mutex
	groups map[groupKey]*progress
	gauges map[series]bool
}

type groupKey struct {
	schema *CounterSchema
	group  selector.Group
}

// NewPipelineSender returns a sender that has sent nothing.
func NewPipelineSender(settings Settings, next consumer.Metrics) *PipelineSender {
	return &PipelineSender{settings: settings, next: next, groups: map[groupKey]*progress{}, gauges: map[series]bool{}}
}

// Delivered tells whether the pipeline has accepted a group's counts as of the revision.
func (ps *PipelineSender) Delivered(schema *CounterSchema, group selector.Group, revision uint64) bool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.groups[groupKey{schema, group}]
	return p != nil && p.Totals != nil && p.revision == revision
}

// export is one Send: a run of payloads, and the first error among them.
type export struct {
	*PipelineSender
	payload *payload
	at      int64
	final   bool
	err     error
}

// Send exports the points of a flush, and marks as stale each series that is no longer among them.
// The final flush releases counters that are held at zero, and ends the gauges.
// One Send must return before the next begins.
func (ps *PipelineSender) Send(ctx context.Context, points *Points, final bool) error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	e := &export{PipelineSender: ps, payload: newPayload(&ps.settings), at: points.at, final: final}
	liveGroups := make(map[groupKey]bool, len(points.groups))
	for _, counts := range points.groups {
		key := groupKey{counts.schema, counts.Group}
		liveGroups[key] = true
		e.addCounters(key, counts.GroupCounts)
		e.sendIfOver(ctx, payloadBytes)
	}
	for key, p := range ps.groups {
		if !liveGroups[key] {
			e.endCounters(key, p)
			e.sendIfOver(ctx, payloadBytes)
		}
	}
	liveGauges := make(map[series]bool, len(points.gauges))
	for i := 0; i < len(points.gauges) && !final; i++ {
		g := &points.gauges[i]
		liveGauges[g.series] = true
		e.payload.add(g.series, 0, e.at, g.value)
		if !ps.gauges[g.series] {
			e.onAccepted(func() { ps.gauges[g.series] = true })
		}
		e.sendIfOver(ctx, payloadBytes)
	}
	for s := range ps.gauges {
		if !liveGauges[s] {
			e.payload.add(s, 0, e.at, 0).SetFlags(stale)
			e.onAccepted(func() { delete(ps.gauges, s) })
			e.sendIfOver(ctx, payloadBytes)
		}
	}
	e.sendIfOver(ctx, 0)
	return e.err
}

func (e *export) onAccepted(record func()) {
	e.payload.onAccepted = append(e.payload.onAccepted, record)
}

func (e *export) sendIfOver(ctx context.Context, bytes int) {
	if e.payload.bytes <= bytes {
		return
	}
	e.mu.Unlock()
	err := e.next.ConsumeMetrics(ctx, e.payload.batch)
	e.mu.Lock()
	if err != nil {
		e.err = cmp.Or(e.err, err)
	} else {
		for _, record := range e.payload.onAccepted {
			record()
		}
	}
	e.payload = newPayload(&e.settings)
}

// Delivery returns what the pipeline has accepted of the group that began at start.
func (ps *PipelineSender) Delivery(schema *CounterSchema, group selector.Group, start int64) tally.Delivery {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if p := ps.groups[groupKey{schema, group}]; p != nil && p.start == start {
		return p.Delivery
	}
	return tally.Delivery{}
}

// Resume carries on from an earlier run. The group sends no zeros again: a backend would take them for a reset.
func (ps *PipelineSender) Resume(schema *CounterSchema, group selector.Group, start int64, delivered tally.Delivery) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	delivered.Until = max(delivered.Until, start)
	ps.groups[groupKey{schema, group}] = &progress{Delivery: delivered, start: start}
}
