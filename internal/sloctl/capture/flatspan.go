package capture

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// flatSpan is a span as one plain object, in a file of its own or in a Stormlog artifact.
type flatSpan struct {
	Name       string         `json:"name"`
	Start      source.Nanos   `json:"start_unix_ns"`
	End        source.Nanos   `json:"end_unix_ns"`
	Attributes map[string]any `json:"attributes"`
	Resource   map[string]any `json:"resource"`
	TraceID    string         `json:"trace_id"`
	SpanID     string         `json:"span_id"`
	ParentID   string         `json:"parent_span_id"`
	RequestID  string         `json:"request_id"`
	Kind       any            `json:"kind"`
	Status     any            `json:"status"`
}

func decodeJSON(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("not valid: %w", err)
	}
	return nil
}

func (f *file) readFlatSpan(doc *document) error {
	var flat flatSpan
	if err := decodeJSON(doc.text, &flat); err != nil {
		return err
	}
	traces := ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	putAll(resource.Resource().Attributes(), flat.Resource)
	span := resource.ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	putAll(span.Attributes(), flat.Attributes)
	if flat.RequestID != "" {
		span.Attributes().PutStr(source.StormlogRequestID, flat.RequestID)
	}
	span.SetName(flat.Name)
	span.SetStartTimestamp(pcommon.Timestamp(max(0, flat.Start.Value)))
	span.SetEndTimestamp(pcommon.Timestamp(max(0, flat.End.Value)))
	span.SetTraceID(pcommon.TraceID(decodeID(flat.TraceID, 16)))
	span.SetSpanID(pcommon.SpanID(decodeID(flat.SpanID, 8)))
	span.SetParentSpanID(pcommon.SpanID(decodeID(flat.ParentID, 8)))
	if isEnum(flat.Kind, "3", "CLIENT") {
		span.SetKind(ptrace.SpanKindClient)
	}
	if status, isObject := flat.Status.(map[string]any); isObject {
		flat.Status = cmp.Or(status["code"], status["status_code"])
	}
	if isEnum(flat.Status, "2", "ERROR") {
		span.Status().SetCode(ptrace.StatusCodeError)
	}
	f.deliverTraces(traces)
	return nil
}

// isEnum takes an OTLP enum by number, by short name or by full name.
func isEnum(raw any, number, name string) bool {
	text := strings.ToUpper(fmt.Sprint(raw))
	return text == number || strings.HasSuffix(text, name)
}

// decodeID gives the empty id for text that is not one.
func decodeID(text string, length int) []byte {
	if id, err := hex.DecodeString(strings.TrimPrefix(text, "0x")); err == nil && len(id) == length {
		return id
	}
	return make([]byte, length)
}

// putAll fills an empty map: first the keys, then the values, since FromRaw does not know json.Number.
func putAll(attributes pcommon.Map, raw map[string]any) {
	blank := make(map[string]any, len(raw))
	for key := range raw {
		blank[key] = nil
	}
	_ = attributes.FromRaw(blank) // It takes nil; and unlike PutEmpty, it does not search the keys each time.
	for key, value := range attributes.All() {
		setRaw(value, raw[key])
	}
}

func setRaw(value pcommon.Value, raw any) {
	switch raw := raw.(type) {
	case string:
		value.SetStr(raw)
	case bool:
		value.SetBool(raw)
	case json.Number:
		if integer, err := raw.Int64(); err == nil {
			value.SetInt(integer)
		} else {
			double, _ := raw.Float64() // Out of range, it is infinite.
			value.SetDouble(double)
		}
	case []any:
		list := value.SetEmptySlice()
		for _, item := range raw {
			setRaw(list.AppendEmpty(), item)
		}
	case map[string]any:
		putAll(value.SetEmptyMap(), raw)
	}
}
