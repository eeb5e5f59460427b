package source

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// spanFields is what one pass over a span's attributes finds: those of the gen_ai conventions, which all sources share.
type spanFields struct {
	ttft, e2e, queue, prefill, decode number
	promptTokens, completionTokens    number
	inputTokens, outputTokens         number
	sequences                         number
	requestID                         pcommon.Value
	finish                            finish
	// marked are the sources that one of the attributes points to.
	marked sourceSet
	*spanContext

	hasLatency, hasRequestID, isGeneration, hasErrorType, hasStamp bool
}

// spanContext is what stays the same from span to span.
type spanContext struct {
	catalog  *Catalog
	resource ptrace.ResourceSpans
	scope    ptrace.ScopeSpans
	labels   *selector.Labels
}

// setModel names the model of a span that has it under a name of its own.
func (c *spanContext) setModel(model string) {
	if model != "" {
		c.labels.Offer(ResponseModel, pcommon.NewValueStr(model))
	}
}

// scopeName names the instrumentation that made the span.
func (c *spanContext) scopeName() string { return c.scope.Scope().Name() }

// SpanReader reads spans on one goroutine.
type SpanReader struct {
	spanContext
	wantIDs bool
	fields  spanFields
	weights weigher
	// claimed is true if some source knew the last span, and err is the first error of a declared condition.
	claimed bool
	err     error
}

// NewSpanReader returns a reader that fills in request ids only if asked to, since counting alone does not need them.
func (c *Catalog) NewSpanReader(wantIDs bool) SpanReader {
	return SpanReader{spanContext: spanContext{catalog: c, resource: ptrace.NewResourceSpans(), scope: ptrace.NewScopeSpans()}, wantIDs: wantIDs}
}

// SetScope moves on to the spans of another scope.
func (r *SpanReader) SetScope(resource ptrace.ResourceSpans, scope ptrace.ScopeSpans) {
	r.resource, r.scope = resource, scope
}

// Read fills request and labels from the span, and reports whether it describes a request.
func (r *SpanReader) Read(span ptrace.Span, labels *selector.Labels, request *Request) bool {
	f := &r.fields
	r.labels = labels
	f.scan(&r.spanContext, span.Attributes())
	if !r.readRequest(span, request) {
		return false
	}
	request.TraceID, request.SpanID, request.ParentID = span.TraceID(), span.SpanID(), span.ParentSpanID()
	request.Start, request.End = UnixNanos(span.StartTimestamp()), UnixNanos(span.EndTimestamp())
	request.Weight = r.weights.of(span.TraceState().AsRaw())
	return true
}

func (r *SpanReader) readRequest(span ptrace.Span, request *Request) (counts bool) {
	if len(r.catalog.declared) > 0 && r.readDeclared(span, request) {
		return true
	}
	claimed, counts := false, r.fields.hasLatency
	if r.fields.marked != 0 {
		claimed, counts = r.fields.readClient(span, request)
	}
	r.claimed = claimed || counts
	return counts && (claimed || r.readServer(span, request))
}

// readClient reports whether the span is a client's, and whether it describes a request at all.
func (f *spanFields) readClient(span ptrace.Span, request *Request) (claimed, counts bool) {
	for rest := f.marked; rest != 0; rest &= rest - 1 {
		if read := f.catalog.sources[rest.first()].readClientSpan; read != nil {
			if claimed, counts = read(span, f, request); claimed {
				return true, counts
			}
		}
	}
	return false, f.hasLatency
}

func (r *SpanReader) readServer(span ptrace.Span, request *Request) (counts bool) {
	f := &r.fields
	readServerSpan(span, f, request)
	if r.wantIDs {
		request.ID = ""
		if f.hasRequestID {
			request.ID = f.requestID.AsString()
		}
		request.JoinID, request.OtherJoinID = r.catalog.shareID(request.ID, false)
	}
	for rest := f.marked; rest != 0; rest &= rest - 1 {
		if refine := r.catalog.sources[rest.first()].refineSpan; refine != nil && !refine(span, f, request) {
			return false
		}
	}
	// Without phases the values are taken as they stand, as Stormlog takes them.
	if f.prefill.present || f.decode.present {
		request.DropContradicted()
	}
	r.catalog.applyOptions(request)
	return true
}

// RequestID returns the id of the span last read, if it is text, whether or not ids are wanted.
func (r *SpanReader) RequestID() string {
	if !r.fields.hasRequestID {
		return ""
	}
	return r.fields.requestID.Str()
}

// Claimed reports whether a source knew the span last read, although it did not count it.
func (r *SpanReader) Claimed() bool { return r.claimed }

// TakeError returns the first error that a declared source's condition has met since the last call.
func (r *SpanReader) TakeError() error {
	err := r.err
	r.err = nil
	return err
}

// MayHaveStamps reports whether the span last read has any attribute under "slo.".
func (r *SpanReader) MayHaveStamps() bool { return r.fields.hasStamp }

// The compiler compares a constant of up to 16 bytes in place, and calls a
// function for a longer one. So scan takes keys apart at these prefixes.
const (
	latencyPrefix = "gen_ai.latency."
	phasePrefix   = "time_in_model_"
	usagePrefix   = "gen_ai.usage."
	requestPrefix = "gen_ai.request."
)

func (f *spanFields) scan(context *spanContext, attributes pcommon.Map) {
	*f = spanFields{spanContext: context}
	labels := context.labels
	labels.ClearItem()
	for key, value := range attributes.All() {
		labels.Offer(key, value)
		switch {
		case len(key) > len(latencyPrefix) && key[:len(latencyPrefix)] == latencyPrefix:
			f.scanLatency(key, value)
		case len(key) > len(requestPrefix) && key[:len(requestPrefix)] == requestPrefix:
			switch key[len(requestPrefix):] {
			case "id":
				f.requestID, f.hasRequestID = value, true
			case "max_tokens", "n":
				f.isGeneration = true
			}
		case len(key) > len(usagePrefix) && key[:len(usagePrefix)] == usagePrefix:
			f.scanUsage(key, value)
		default:
			f.scanOther(key, value)
		}
	}
}

func (f *spanFields) scanLatency(key string, value pcommon.Value) {
	name := key[len(latencyPrefix):]
	if len(name) > len(phasePrefix) && name[:len(phasePrefix)] == phasePrefix {
		switch name[len(phasePrefix):] {
		case "prefill":
			f.prefill = numberOf(value)
		case "decode":
			f.decode = numberOf(value)
		}
		return
	}
	switch name {
	case "time_to_first_token":
		f.ttft, f.hasLatency = numberOf(value), true
	case "e2e":
		f.e2e, f.hasLatency = numberOf(value), true
	case "time_in_queue":
		f.queue, f.hasLatency = numberOf(value), true
	default:
		f.marked |= f.catalog.marks.find(key)
	}
}

func (f *spanFields) scanUsage(key string, value pcommon.Value) {
	switch key[len(usagePrefix):] {
	case "prompt_tokens":
		f.promptTokens = numberOf(value)
	case "completion_tokens":
		f.completionTokens = numberOf(value)
	case "input_tokens":
		f.inputTokens = numberOf(value)
	case "output_tokens":
		f.outputTokens = numberOf(value)
	case "num_sequences":
		f.sequences = numberOf(value)
	}
}

func (f *spanFields) scanOther(key string, value pcommon.Value) {
	f.marked |= f.catalog.marks.find(key)
	switch key {
	case finishReasons, finishReason:
		f.finish = max(f.finish, finishOf(value))
	case "error.type":
		f.hasErrorType = value.AsString() != ""
	default:
		f.hasStamp = f.hasStamp || strings.HasPrefix(key, "slo.")
	}
}

// showsFailure applies the signs of failure that engines and clients share.
func (f *spanFields) showsFailure(span ptrace.Span) bool {
	return f.hasErrorType || f.finish == finishFailed || span.Status().Code() == ptrace.StatusCodeError
}
