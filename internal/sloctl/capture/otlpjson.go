package capture

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

var (
	idField = regexp.MustCompile(`("(?:traceId|spanId|parentSpanId|trace_id|span_id|parent_span_id)"\s*:\s*)("[^"]{12,144}")`)
	// libraryKey matches what scopes were called before OTLP 1.0. Grafana still writes them so, and pdata would pass over their spans.
	libraryKey = regexp.MustCompile(`"instrumentation(?:Library|_library)(Spans|_spans)?"(\s*:)`)
)

// otlpDecoderOf gives nil for an object that is not OTLP.
func (f *file) otlpDecoderOf(doc *document) decoder {
	switch {
	case doc.has("resourceSpans") || doc.has("resource_spans"):
		return otlpDecoder(unmarshalTraces, f.deliverTraces)
	case doc.has("resourceMetrics") || doc.has("resource_metrics"):
		return otlpDecoder(jsonMetrics.UnmarshalMetrics, f.Metrics)
	case doc.has("resourceLogs") || doc.has("resource_logs"):
		return otlpDecoder(withTextLimit(jsonLogs.UnmarshalLogs), f.Logs)
	default:
		return nil
	}
}

func otlpDecoder[T any](unmarshal func([]byte) (T, error), to func(T)) decoder {
	return func(text []byte) (handOver func(), err error) {
		err = readOTLP(text, withBase64IDs(unmarshal), func(content T) {
			handOver = func() { deliver(to, content) }
		})
		return handOver, err
	}
}

// withBase64IDs also takes ids as protobuf's own JSON has them. OTLP asks for hex, so that is tried first.
func withBase64IDs[T any](unmarshal func([]byte) (T, error)) func([]byte) (T, error) {
	return func(text []byte) (T, error) {
		content, err := unmarshal(text)
		if err == nil || isPastLimit(err) {
			return content, err
		}
		return unmarshal(idField.ReplaceAllFunc(text, idInHex))
	}
}

func idInHex(field []byte) []byte {
	parts := idField.FindSubmatch(field)
	var text string
	if json.Unmarshal(parts[2], &text) != nil {
		return field
	}
	// An id in hex is valid base64 too, but of 12 or 24 bytes.
	if id, err := base64.StdEncoding.DecodeString(text); err == nil && (len(id) == 8 || len(id) == 16) {
		return fmt.Appendf(nil, `%s"%x"`, parts[1], id)
	}
	return field
}

func unmarshalTraces(text []byte) (ptrace.Traces, error) {
	// A search is quick if its first byte is rare, which a quote is not.
	hasKey := func(ending string) bool {
		return bytes.Contains(text, []byte(ending)) && bytes.Contains(text, []byte(`"instrumentation`+ending))
	}
	if hasKey("Library") || hasKey("_library") {
		text = libraryKey.ReplaceAll(text, []byte(`"scope${1}"${2}`))
	}
	return jsonTraces.UnmarshalTraces(text)
}

// isWrappedOTLP recognises the answers of Jaeger's v3 API and of Tempo's two.
func isWrappedOTLP(doc *document) bool {
	if doc.has("batches") {
		return doc.mentions("scopeSpans") || doc.mentions("instrumentationLibrarySpans")
	}
	return (doc.has("result") || doc.has("trace")) && doc.mentions("resourceSpans")
}

func (f *file) readWrappedOTLP(doc *document) error {
	type wrapped struct {
		Spans json.RawMessage `json:"resourceSpans"`
	}
	var answer struct {
		Jaeger  wrapped         `json:"result"`
		TempoV2 wrapped         `json:"trace"`
		TempoV1 json.RawMessage `json:"batches"`
		Status  json.RawMessage `json:"status"`
	}
	if err := decodeJSON(doc.text, &answer); err != nil {
		return err
	}
	spans := slices.Concat(answer.Jaeger.Spans, answer.TempoV2.Spans, answer.TempoV1)
	if len(spans) == 0 {
		return errUnknownFormat
	}
	if status := string(answer.Status); status == `"PARTIAL"` || status == "1" {
		f.leaveOut("%s:%d: Tempo returned only part of this trace", f.name, doc.line)
	}
	return readOTLP(slices.Concat([]byte(`{"resourceSpans":`), spans, []byte("}")), withBase64IDs(unmarshalTraces), f.deliverTraces)
}
