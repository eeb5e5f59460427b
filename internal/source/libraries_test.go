package source_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// readLibrarySpan makes a CLIENT span of two seconds. "scope" names its library, "event" comes after 250 ms, and "dropped" loses events.
func readLibrarySpan(attributes attrs, request *source.Request) bool {
	start, scope := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), ptrace.NewScopeSpans()
	span := scope.Spans().AppendEmpty()
	_ = span.Attributes().FromRaw(attributes) // Tables and JSON have only types that it takes.
	span.SetKind(ptrace.SpanKindClient)
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(start))
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(start.Add(2 * time.Second)))
	name, _ := attributes["scope"].(string)
	scope.Scope().SetName(name)
	if name, found := attributes["event"].(string); found {
		event := span.Events().AppendEmpty()
		event.SetName(name)
		event.SetTimestamp(pcommon.NewTimestampFromTime(start.Add(250 * time.Millisecond)))
	}
	if attributes["dropped"] != nil {
		span.SetDroppedEventsCount(1)
	}
	reader := catalog.NewSpanReader(true)
	reader.SetScope(ptrace.NewResourceSpans(), scope)
	return reader.Read(span, selector.NewSchema(nil).NewLabels(), request)
}

const (
	unproven = "unverified client.e2e=no_completion"
	noTTFT   = "ok client.ttft=no_client_ttft"
)

func libraryTables() map[string]table[attrs] {
	chat := attrs{"gen_ai.operation.name": "chat"}
	done := chat.With(attrs{"gen_ai.usage.output_tokens": 8})
	legacy := attrs{"ai.operationId": "ai.streamObject.doStream"}
	lit := done.With(attrs{"gen_ai.server.time_to_first_token": 0.25})
	older := attrs{"llm.request.type": "chat", "gen_ai.completion.0.finish_reason": "stop", "event": "llm.content.completion.chunk"}
	llm := attrs{"openinference.span.kind": "LLM"}
	const observed = "langfuse.observation."
	generation := attrs{observed + "type": "generation", observed + "usage_details": `{"input":3,"completion_tokens":8,"details":{}}`}
	return map[string]table[attrs]{
		"OpenTelemetry": {
			"no proof":               {chat, unproven},
			"a count of 0":           {chat.With(attrs{"gen_ai.usage.output_tokens": 0}), unproven},
			"a provider's own word":  {chat.With(attrs{reasons: []any{"end_turn"}}), "ok"},
			"canceled":               {done.With(attrs{reasons: []any{"canceled"}}), "failed"},
			"a failed response":      {done.With(attrs{reasons: []any{"failed"}}), "failed"},
			"incomplete":             {chat.With(attrs{reasons: []any{"incomplete"}}), unproven},
			"a placeholder":          {chat.With(attrs{reasons: []any{"unknown"}}), unproven},
			"cut off, in JavaScript": {chat.With(attrs{"scope": "@opentelemetry/instrumentation-openai", reasons: []any{}}), "failed"},
		},
		"Vercel": {
			"a stream":          {done.With(attrs{"scope": "gen_ai", "gen_ai.client.operation.time_to_first_chunk": 0.25}), "ok client.ttft=250 client.tpot=250"},
			"cut off":           {chat.With(attrs{"scope": "gen_ai"}), "failed"},
			"a legacy object":   {legacy.With(attrs{"ai.stream.msToFirstChunk": 250, "ai.usage.completionTokens": 8, "ai.response.id": "chatcmpl-x"}), "ok client.ttft=250 tokens=0/8 join=x"},
			"its late event":    {legacy.With(attrs{"event": "ai.stream.firstChunk", "ai.response.finishReason": "tool-calls"}), noTTFT},
			"a legacy error":    {legacy.With(attrs{"ai.response.finishReason": "error"}), "failed"},
			"the span above it": {attrs{"ai.operationId": "ai.streamText"}, ""},
		},
		"OpenLIT": {
			"a stream":  {lit.With(attrs{"gen_ai.request.stream": true}), "ok client.ttft=250 client.tpot=output_tokens_not_server_reported"},
			"no stream": {lit, noTTFT},
			"no chunk":  {lit.With(attrs{"gen_ai.request.is_stream": true, "gen_ai.server.time_to_first_token": 0}), noTTFT},
		},
		"Traceloop": {
			"a stream":       {done.With(attrs{"event": "gen_ai.content.completion.chunk"}), "ok client.ttft=250"},
			"an older one":   {older, "ok client.ttft=250"},
			"dropped events": {older.With(attrs{"dropped": true}), noTTFT},
			"an embedding":   {attrs{"llm.request.type": "embedding"}, ""},
		},
		"OpenInference": {
			"a stream":         {llm.With(attrs{"event": "First Token Stream Event", "llm.token_count.prompt": 3, "llm.token_count.completion": 8}), "ok client.ttft=250 tokens=3/8"},
			"a whole response": {llm.With(attrs{"llm.finish_reason": "stop", "output.value": `{"id":"chatcmpl-x","model":"m"}`}), "ok join=x"},
			"cut off":          {llm, unproven},
			"a chain":          {attrs{"openinference.span.kind": "CHAIN"}, ""},
		},
		"Langfuse": {
			"a stream":          {generation.With(attrs{observed + "completion_start_time": `"2026-01-01T01:00:00.250+01:00"`}), "ok client.ttft=250 tokens=3/8"},
			"whole seconds":     {generation.With(attrs{observed + "completion_start_time": "2026-01-01T00:00:00Z"}), noTTFT},
			"an error":          {generation.With(attrs{observed + "level": "ERROR"}), "failed"},
			"no usage":          {attrs{observed + "type": "generation"}, unproven},
			"details taken out": {generation.With(attrs{observed + "usage_details": `{"input":200,"input_cache_read":1800,"input_priority":5,"output":101,"output_reasoning":900,"total":3001}`}), "ok tokens=2000/1001"},
			"details left in":   {generation.With(attrs{observed + "usage_details": `{"input":20,"input_cache_read":18,"output":10,"total":30}`}), "ok tokens=20/10"},
			"a tool":            {attrs{observed + "type": "tool"}, ""},
		},
	}
}

func TestLibraries(t *testing.T) {
	for library, cases := range libraryTables() {
		t.Run(library, func(t *testing.T) { cases.check(t, readLibrarySpan) })
	}
}

func FuzzLibraries(f *testing.F) {
	for _, cases := range libraryTables() {
		for _, c := range cases {
			text, err := json.Marshal(c.input)
			require.NoError(f, err)
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var attributes attrs
		var request source.Request
		if json.Unmarshal(text, &attributes) != nil || !readLibrarySpan(attributes, &request) {
			return
		}
		for _, value := range request.Values {
			assert.True(t, judge.Millis(value.MS).Known())
		}
		assert.GreaterOrEqual(t, min(request.InputTokens, request.OutputTokens), 0.0)
	})
}
