package replay

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"

	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// AddTraces adds a batch of spans, which the recording then owns.
func (r *Recording) AddTraces(traces ptrace.Traces) {
	for _, piece := range splitTraces(traces) {
		if piece.SpanCount() > 0 {
			r.addExportOfSpans(piece)
		}
	}
}

func (r *Recording) addExportOfSpans(traces ptrace.Traces) {
	var end pcommon.Timestamp
	for span := range walk.Spans(traces) {
		end = max(end, span.EndTimestamp())
		r.noteSpanEnd(span.EndTimestamp())
		r.traceIDs.renew(span)
		r.Spans++
	}
	r.batches = append(r.batches, batch{end, func(ctx context.Context, to *grpc.ClientConn, retime retimer) error {
		for span := range walk.Spans(traces) {
			shift(span, retime(span.EndTimestamp())-span.EndTimestamp())
		}
		response, err := ptraceotlp.NewGRPCClient(to).Export(ctx, ptraceotlp.NewExportRequestFromTraces(traces))
		if err == nil && response.PartialSuccess().RejectedSpans() > 0 {
			err = fmt.Errorf("%d spans were rejected: %s", response.PartialSuccess().RejectedSpans(), response.PartialSuccess().ErrorMessage())
		}
		return err
	}})
}

// shift moves a span whole, so its duration stays true at any speed. The sums wrap for a move back.
func shift(span ptrace.Span, by pcommon.Timestamp) {
	span.SetEndTimestamp(span.EndTimestamp() + by)
	if span.StartTimestamp() != 0 {
		span.SetStartTimestamp(span.StartTimestamp() + by)
	}
	for _, event := range span.Events().All() {
		event.SetTimestamp(event.Timestamp() + by)
	}
}

// traceIDs gives fresh ids through one random mask, so the spans of a trace stay together.
type traceIDs struct{ mask pcommon.TraceID }

func (t *traceIDs) renew(span ptrace.Span) {
	if t.mask.IsEmpty() {
		rand.Read(t.mask[:])
	}
	traceID, spanID := span.TraceID(), span.SpanID()
	if traceID.IsEmpty() {
		rand.Read(traceID[:])
	}
	if spanID.IsEmpty() {
		rand.Read(spanID[:])
	}
	subtle.XORBytes(traceID[:], traceID[:], t.mask[:])
	span.SetTraceID(traceID)
	span.SetSpanID(spanID)
}
