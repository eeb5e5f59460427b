package requests

import (
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/requests/dedupe"
	"github.com/otelcol-slo/otelcol-slo/internal/requests/nest"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// maxNestedSpans bounds the memory for nested spans where max_pending does not, as in files.
const maxNestedSpans = 1 << 18

func mayBeNested(r *source.Request) bool { return r.Client && r.Layer != source.OnlyLayer }

// process identifies the program that made the current resource's spans, whatever the order of its attributes.
func (b *batch) process() uint64 {
	if !b.processKnown {
		b.processID, b.processKnown = processOf(b.resource), true
	}
	return b.processID
}

func (b *batch) identify(request *source.Request, attributes pcommon.Map) {
	request.Resource = b.process()
	if b.Describe != nil {
		b.Describe(request, attributes, b.resource.Attributes())
	}
}

func processOf(resource pcommon.Resource) (id uint64) {
	for key, value := range resource.Attributes().All() {
		id += uint64(dedupe.Fingerprint(xxhash.Sum64String(key)).With(value.AsString()))
	}
	return id
}

// addToCalls enters a library's span once for each policy, since each may take other spans of the call.
func (b *batch) addToCalls(i int) {
	h := hold(&b.requests[i], b.deferred[i], b.now)
	for policy := range h.route.policies.All() {
		span := nest.Span{Request: &h.request, Group: h.route.group, Policy: policy, Process: b.processes[i], Since: b.now}
		b.countCalls(b.calls.Add(span), b.now)
	}
}

// countCalls counts each call, or hands it to the join.
func (in *Intake) countCalls(calls []nest.Span, now time.Time) {
	var due []*held
	for _, call := range calls {
		h := &held{*call.Request, route{selector.Only(call.Policy), call.Group}, call.Since}
		switch {
		case in.joined&h.route.policies == 0:
			due = append(due, h)
		case h.request.Success == judge.Failed: // A failure is a miss whatever the engine saw.
			h.request.Observation = *in.waiting.peek(&h.request)
			due = append(due, h)
		default:
			due = append(due, in.waiting.addClient(h)...)
		}
	}
	in.countHeld(due, now)
}
