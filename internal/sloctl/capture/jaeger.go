package capture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// jaegerTrace is a trace as Jaeger's UI downloads it. The Collector's Jaeger translator
// does not read this JSON, only Jaeger's protobuf and Thrift models.
type jaegerTrace struct {
	Spans     []*jaegerSpan `json:"spans"`
	Processes map[string]struct {
		Service string     `json:"serviceName"`
		Tags    jaegerTags `json:"tags"`
	} `json:"processes"`
}

// jaegerSpan has its times in microseconds.
type jaegerSpan struct {
	TraceID    string     `json:"traceID"`
	SpanID     string     `json:"spanID"`
	ProcessID  string     `json:"processID"`
	Name       string     `json:"operationName"`
	Start      float64    `json:"startTime"`
	Duration   float64    `json:"duration"`
	Tags       jaegerTags `json:"tags"`
	References []struct {
		Type    string `json:"refType"`
		TraceID string `json:"traceID"`
		SpanID  string `json:"spanID"`
	} `json:"references"`
	Logs []struct {
		Time   float64    `json:"timestamp"`
		Fields jaegerTags `json:"fields"`
	} `json:"logs"`
}

type jaegerTags []struct {
	Key   string `json:"key"`
	Type  string `json:"type"`
	Value any    `json:"value"`
}

var jaegerKinds = map[string]ptrace.SpanKind{
	"internal": ptrace.SpanKindInternal, "server": ptrace.SpanKindServer, "client": ptrace.SpanKindClient,
	"producer": ptrace.SpanKindProducer, "consumer": ptrace.SpanKindConsumer,
}

func isJaeger(doc *document) bool {
	return (doc.has("data") || doc.has("spans")) && doc.mentions("processes") && doc.mentions("operationName")
}

func (f *file) readJaeger(doc *document) error {
	var answer struct {
		jaegerTrace                   // A file may be one bare trace.
		Data        []jaegerTrace     `json:"data"`
		Errors      []json.RawMessage `json:"errors"`
	}
	if err := decodeJSON(doc.text, &answer); err != nil {
		return err
	}
	if len(answer.Errors) > 0 {
		f.leaveOut("%s:%d: Jaeger reported errors with these traces, so some may be missing", f.name, doc.line)
	}
	traces := ptrace.NewTraces()
	for _, trace := range append(answer.Data, answer.jaegerTrace) {
		trace.appendTo(traces)
	}
	if traces.SpanCount() == 0 {
		return errUnknownFormat
	}
	f.deliverTraces(traces)
	return nil
}

func (t *jaegerTrace) appendTo(traces ptrace.Traces) {
	resources := map[string]ptrace.ResourceSpans{}
	for _, span := range t.Spans {
		if span == nil {
			continue
		}
		resource, found := resources[span.ProcessID]
		if !found {
			resource = traces.ResourceSpans().AppendEmpty()
			resources[span.ProcessID] = resource
			process := t.Processes[span.ProcessID]
			attributes := process.Tags.values()
			attributes["service.name"] = process.Service
			putAll(resource.Resource().Attributes(), attributes)
		}
		span.appendTo(resource.ScopeSpans().AppendEmpty())
	}
}

// appendTo takes back out of the tags what Jaeger has no other place for: the scope, the kind and the status.
func (j *jaegerSpan) appendTo(scope ptrace.ScopeSpans) {
	tags, span := j.Tags.values(), scope.Spans().AppendEmpty()
	scope.Scope().SetName(cmp.Or(take(tags, "otel.scope.name"), take(tags, "otel.library.name")))
	scope.Scope().SetVersion(cmp.Or(take(tags, "otel.scope.version"), take(tags, "otel.library.version")))
	span.SetKind(cmp.Or(jaegerKinds[take(tags, "span.kind")], ptrace.SpanKindInternal))
	switch failed, code := take(tags, "error"), take(tags, "otel.status_code"); {
	case failed == "true" || code == "ERROR":
		span.Status().SetCode(ptrace.StatusCodeError)
	case code == "OK":
		span.Status().SetCode(ptrace.StatusCodeOk)
	}
	span.Status().SetMessage(take(tags, "otel.status_description"))
	span.TraceState().FromRaw(take(tags, "w3c.tracestate"))
	putAll(span.Attributes(), tags)
	span.SetName(j.Name)
	span.SetTraceID(pcommon.TraceID(jaegerID(j.TraceID, 16)))
	span.SetSpanID(pcommon.SpanID(jaegerID(j.SpanID, 8)))
	span.SetStartTimestamp(fromMicros(j.Start))
	span.SetEndTimestamp(fromMicros(j.Start + j.Duration))
	for _, reference := range j.References {
		if reference.Type == "CHILD_OF" && reference.TraceID == j.TraceID {
			span.SetParentSpanID(pcommon.SpanID(jaegerID(reference.SpanID, 8)))
			break
		}
	}
	for _, log := range j.Logs {
		fields, event := log.Fields.values(), span.Events().AppendEmpty()
		event.SetName(take(fields, "event"))
		event.SetTimestamp(fromMicros(log.Time))
		putAll(event.Attributes(), fields)
	}
}

func (tags jaegerTags) values() map[string]any {
	values := make(map[string]any, len(tags))
	for _, tag := range tags {
		values[tag.Key] = tag.Value
		text, isText := tag.Value.(string)
		// Jaeger writes a list as text, and may quote a number or a boolean.
		isQuoted := tag.Type == "int64" || tag.Type == "float64" || tag.Type == "bool" || strings.HasSuffix(tag.Key, ".finish_reasons")
		var value any
		if isText && isQuoted && len(text) <= maxQuotedTagBytes && decodeJSON([]byte(text), &value) == nil {
			values[tag.Key] = value
		}
	}
	return values
}

// take removes a tag, and returns it as text.
func take(tags map[string]any, key string) string {
	value := tags[key]
	if delete(tags, key); value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// jaegerID restores the zeros that Jaeger drops from the start of an id.
func jaegerID(text string, length int) []byte {
	return decodeID(strings.Repeat("0", max(0, 2*length-len(text)))+text, length)
}

// fromMicros gives 0 for what cannot be a time. A float64 holds today's microseconds exactly.
func fromMicros(micros float64) pcommon.Timestamp {
	if micros < 0 || micros > math.MaxInt64/1000 {
		return 0
	}
	return pcommon.Timestamp(micros) * 1000
}
