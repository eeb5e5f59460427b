package fleetsim

import (
	"encoding/binary"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

const (
	// exportInterval is how often OpenTelemetry's SDKs send spans.
	exportInterval = 5 * time.Second
	// PodNameKey is the resource attribute that has a pod's name.
	PodNameKey = "k8s.pod.name"
	// ModelKey is the resource attribute that has a span's model.
	ModelKey = "gen_ai.request.model"
)

type spanStyle int

const (
	noSpans spanStyle = iota
	vllmSpans
	sglangSpans
	tensorRTSpans
)

// span is a sequence as it was at its end.
type span struct {
	*sequence
	id     int
	end    time.Duration
	reason string
}

// SpanBatch is one export of a process's spans.
type SpanBatch struct {
	Pod Pod

	style   spanStyle
	tracing Tracing
	spans   []span
}

// record keeps a span until the next export.
func (p *process) record(q *sequence, reason string) {
	w := p.world
	if w.Tracing == NoSpans || w.facts.spans == noSpans {
		return
	}
	if len(p.unsent) == 0 {
		w.after(exportInterval-(w.now-p.started)%exportInterval, p.export)
	}
	w.spans++
	q.request.unsentSpans++
	p.unsent = append(p.unsent, span{q, w.spans, w.now, reason})
}

func (p *process) export() {
	w := p.world
	switch {
	case p.exited:
	case w.collectorDown:
		w.after(time.Second, p.export)
	default:
		for _, s := range p.unsent {
			s.request.unsentSpans--
			s.request.HasSpan = s.request.HasSpan || p.pod.Role != Prefill
		}
		w.emit(Event{Spans: &SpanBatch{Pod: p.pod.Pod, style: w.facts.spans, tracing: w.Tracing, spans: p.unsent}})
		p.unsent = nil
	}
}

// Traces gives the batch as the engine would send it, for a run that began at start.
func (b *SpanBatch) Traces(start time.Time) ptrace.Traces {
	traces := ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	attributes := resource.Resource().Attributes()
	attributes.PutStr("service.name", "engine")
	attributes.PutStr(ModelKey, b.Pod.Model)
	if b.tracing == NamedSpans {
		attributes.PutStr(PodNameKey, b.Pod.Name)
	}
	if b.Pod.Role != Whole {
		attributes.PutStr(RoleKey, string(b.Pod.Role))
	}
	spans := resource.ScopeSpans().AppendEmpty().Spans()
	for _, s := range b.spans {
		out := spans.AppendEmpty()
		var traceID pcommon.TraceID
		binary.BigEndian.PutUint64(traceID[:8], uint64(s.id))
		out.SetTraceID(traceID)
		out.SetSpanID(pcommon.SpanID(traceID[:8]))
		out.SetStartTimestamp(timestamp(start, s.queued))
		out.SetEndTimestamp(timestamp(start, s.end))
		out.SetName("llm_request")
		out.SetKind(ptrace.SpanKindServer)
		out.Attributes().EnsureCapacity(12)
		switch b.style {
		case vllmSpans:
			s.writeVLLM(out.Attributes())
		case sglangSpans:
			s.writeSGLang(out)
		case tensorRTSpans:
			s.writeTensorRT(out.Attributes())
		case noSpans:
		}
	}
	return traces
}

func putLatency(attributes pcommon.Map, name string, d time.Duration) {
	attributes.PutDouble("gen_ai.latency."+name, d.Seconds())
}

// writeCommon writes what every dialect says of a request that got an answer.
func (s span) writeCommon(attributes pcommon.Map) {
	firstOutput := s.firstToken
	if s.made == 0 {
		firstOutput = s.end
	}
	putLatency(attributes, "time_to_first_token", firstOutput-s.queued)
	putLatency(attributes, "e2e", s.end-s.queued)
	attributes.PutInt("gen_ai.usage.prompt_tokens", int64(s.call.promptTokens))
	attributes.PutInt("gen_ai.usage.completion_tokens", int64(s.made))
}

// writeVLLM has no finish reason to write, so an error in mid-answer looks like a short answer.
func (s span) writeVLLM(attributes pcommon.Map) {
	// With no token, vLLM subtracts a time on its monotonic clock from 0.
	const monotonicClock = 100 * time.Hour
	prefill := s.firstToken - s.scheduled
	if s.made == 0 {
		prefill = monotonicClock
	}
	s.writeCommon(attributes)
	putLatency(attributes, "time_in_queue", s.scheduled-s.queued)
	putLatency(attributes, "time_in_model_prefill", prefill)
	putLatency(attributes, "time_in_model_decode", s.lastToken-s.firstToken)
	putLatency(attributes, "time_in_model_inference", prefill+s.lastToken-s.firstToken)
	attributes.PutStr("gen_ai.request.id", fmt.Sprintf("chatcmpl-r%d", s.call.id))
	attributes.PutInt("gen_ai.request.max_tokens", int64(s.wanted))
	attributes.PutInt("gen_ai.request.n", 1)
}

func (s span) writeSGLang(out ptrace.Span) {
	id := fmt.Sprintf("%08x", s.id)
	out.SetName("Req " + id)
	out.SetKind(ptrace.SpanKindInternal)
	attributes := out.Attributes()
	attributes.PutStr("rid", id)
	attributes.PutStr("module", "sglang::request")
	if s.made == 0 {
		putLatency(attributes, "e2e", s.end-s.queued)
		return
	}
	reason := reasonAbort
	if s.reason == reasonLength {
		reason = reasonLength
	}
	s.writeCommon(attributes)
	putLatency(attributes, "time_in_model_prefill", s.firstToken-s.queued)
	putLatency(attributes, "time_in_model_decode", s.lastToken-s.firstToken)
	attributes.PutStr("gen_ai.request.id", id)
	attributes.PutStr("gen_ai.response.finish_reasons", `["`+reason+`"]`)
}

func (s span) writeTensorRT(attributes pcommon.Map) {
	s.writeCommon(attributes)
	putLatency(attributes, "time_in_queue", s.scheduled-s.queued)
	putLatency(attributes, "kv_cache_transfer_time", 0)
	attributes.PutInt("gen_ai.request.id", int64(s.id))
	attributes.PutStr("gen_ai.response.finish_reasons", `["`+s.reason+`"]`)
}
