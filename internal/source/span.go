package source

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/label"
)

// spanFields is what one pass over a span's attributes finds.
type spanFields struct {
	ttft, e2e, queue, prefill, decode number
	promptTokens, completionTokens    number
	inputTokens, outputTokens         number
	sequences                         number
	requestID                         string
	finish                            finish

	hasLatency, isGeneration, hasErrorType, hasStamp bool
}

// SpanReader reads spans on one goroutine.
type SpanReader struct {
	// DeriveTPOT allows server.tpot for a single request.
	DeriveTPOT bool

	fields  spanFields
	weights weigher
}

// Read fills request and labels from the span, and tells whether it describes a request.
func (r *SpanReader) Read(span ptrace.Span, labels *label.Set, request *Request) bool {
	f := &r.fields
	f.scan(span.Attributes(), labels)
	if !f.hasLatency {
		return false
	}
	readServerSpan(span, f, r.DeriveTPOT, request)
	request.TraceID, request.SpanID, request.ParentID = span.TraceID(), span.SpanID(), span.ParentSpanID()
	request.Start, request.End = UnixNanos(span.StartTimestamp()), UnixNanos(span.EndTimestamp())
	request.Weight = r.weights.of(span.TraceState().AsRaw())
	return true
}

// MayHaveStamps tells whether the span last read has any attribute under "slo.".
func (r *SpanReader) MayHaveStamps() bool { return r.fields.hasStamp }

func (f *spanFields) scan(attributes pcommon.Map, labels *label.Set) {
	*f = spanFields{}
	labels.ClearItem()
	for key, value := range attributes.All() {
		labels.Offer(key, value)
		switch key {
		case "gen_ai.latency.time_to_first_token":
			f.ttft, f.hasLatency = numberOf(value), true
		case "gen_ai.latency.e2e":
			f.e2e, f.hasLatency = numberOf(value), true
		case "gen_ai.latency.time_in_queue":
			f.queue, f.hasLatency = numberOf(value), true
		case "gen_ai.latency.time_in_model_prefill":
			f.prefill = numberOf(value)
		case "gen_ai.latency.time_in_model_decode":
			f.decode = numberOf(value)
		case "gen_ai.usage.prompt_tokens":
			f.promptTokens = numberOf(value)
		case "gen_ai.usage.completion_tokens":
			f.completionTokens = numberOf(value)
		case "gen_ai.usage.input_tokens":
			f.inputTokens = numberOf(value)
		case "gen_ai.usage.output_tokens":
			f.outputTokens = numberOf(value)
		case "gen_ai.usage.num_sequences":
			f.sequences = numberOf(value)
		case "gen_ai.request.id":
			f.requestID = value.AsString()
		case "gen_ai.request.max_tokens", "gen_ai.request.n":
			f.isGeneration = true
		case "gen_ai.response.finish_reasons", "gen_ai.response.finish_reason":
			f.finish = max(f.finish, finishOf(value))
		case "error.type":
			f.hasErrorType = value.AsString() != ""
		default:
			f.hasStamp = f.hasStamp || strings.HasPrefix(key, "slo.")
		}
	}
}

// showsFailure applies the signs of failure that engines and clients share.
func (f *spanFields) showsFailure(span ptrace.Span) bool {
	return f.hasErrorType || f.finish == finishFailed || span.Status().Code() == ptrace.StatusCodeError
}
