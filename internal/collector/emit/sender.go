package emit

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// exportTimeout is for each export by itself. A flush may take any number of them.
const exportTimeout = 10 * time.Second

// Settings are the same for every pipeline of a component.
type Settings struct {
	Resource       pcommon.Resource
	Scope, Version string
	Dimensions     []string
	Delta          bool
	ZeroHold       time.Duration
	StaleMarkers   bool
}

// PipelineSender sends points down one metrics pipeline. It remembers what that
// pipeline accepted, so a failed export is made up for by the next one.
type PipelineSender struct {
	settings    Settings
	next        consumer.Metrics
	interrupted atomic.Bool

	// mu is released while the pipeline has a payload, so that a slow one holds up nothing else.
	mu     sync.Mutex
	groups map[groupKey]*progress
	gauges map[owner][]gauge
	// refusals counts, for each part, the flushes in a row that did not deliver it, and failures those that left out any.
	refusals map[partID]int
	failures int
}

type groupKey struct {
	schema *CounterSchema
	group  selector.Group
}

// NewPipelineSender returns a sender that has sent nothing.
func NewPipelineSender(settings Settings, next consumer.Metrics) *PipelineSender {
	return &PipelineSender{settings: settings, next: next, groups: map[groupKey]*progress{}, gauges: map[owner][]gauge{}}
}

// Delivered reports whether the pipeline has accepted a group's counts as of the revision.
func (ps *PipelineSender) Delivered(schema *CounterSchema, group selector.Group, revision uint64) bool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.groups[groupKey{schema, group}].has(revision)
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
	parts := append(e.counterParts(points), e.gaugeParts(points)...)
	e.order(parts)
	refusals := make(map[partID]int, len(parts))
	for _, p := range parts {
		refusals[p.id] = ps.refusals[p.id] + 1
	}
	ps.refusals = refusals
	for _, p := range parts {
		if ctx.Err() != nil || (!final && ps.interrupted.Load()) {
			return cmp.Or(e.err, ctx.Err(), ErrInterrupted)
		}
		p.add()
		e.onAccepted(func() { delete(refusals, p.id) })
		e.sendIfOver(ctx, payloadBytes)
	}
	e.sendIfOver(ctx, 0)
	ps.failures++
	if e.err == nil {
		ps.failures = 0
	}
	return e.err
}

// ErrInterrupted is a flush that made way for the final one.
var ErrInterrupted = errors.New("the flush was interrupted")

// Interrupt ends every Send but the final one after its current export. To cancel that export could count its deltas twice.
func (ps *PipelineSender) Interrupt() { ps.interrupted.Store(true) }

func (e *export) onAccepted(record func()) {
	e.payload.onAccepted = append(e.payload.onAccepted, record)
}

func (e *export) sendIfOver(ctx context.Context, bytes int) {
	if e.payload.bytes == 0 { // Series may end with no point.
		e.accept()
	}
	if e.payload.bytes <= bytes {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, exportTimeout)
	defer cancel()
	e.mu.Unlock()
	err := e.next.ConsumeMetrics(ctx, e.payload.batch)
	e.mu.Lock()
	if err != nil {
		e.err = cmp.Or(e.err, err)
	} else {
		e.accept()
	}
	e.payload = newPayload(&e.settings)
}

func (e *export) accept() {
	for _, record := range e.payload.onAccepted {
		record()
	}
	e.payload.onAccepted = nil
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
