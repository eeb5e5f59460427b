package source_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

var (
	dynamoSpan = attrs{"name": "http-request", "request.outcome": "success", "request_id": "r", "ttft_ms": "120.50", "avg_itl_ms": "20.00", "input_tokens": "7", "output_tokens": 11}
	envoySpan  = attrs{"scope": "envoyproxy/ai-gateway", "openinference.span.kind": "LLM", "llm.token_count.prompt": 7, "llm.token_count.completion": 11}
	agentSpan  = attrs{"scope": "agentgateway", "gen_ai.operation.name": "chat", "http.status": 200, "agw.ai.time_to_first_token": 1.0, "gen_ai.usage.output_tokens": 11}
)

// readGatewaySpan makes a server span of two seconds, or a client span of an "attempt". Attributes give its "name" and "scope".
func readGatewaySpan(attributes attrs, request *source.Request) bool {
	traces := fixture.Spans(1, attributes)
	resource, span := traces.ResourceSpans().At(0), fixture.First(traces)
	resource.ScopeSpans().At(0).Scope().SetName(fmt.Sprint(attributes["scope"]))
	span.SetName(fmt.Sprint(attributes["name"]))
	span.SetStartTimestamp(span.EndTimestamp() - pcommon.Timestamp(2*time.Second))
	if span.SetKind(ptrace.SpanKindServer); attributes["attempt"] != nil {
		span.SetKind(ptrace.SpanKindClient)
	}
	span.Events().AppendEmpty().SetName("First Token Stream Event")
	span.Events().At(0).SetTimestamp(span.EndTimestamp())
	reader := catalog.NewSpanReader(true)
	reader.SetScope(resource, resource.ScopeSpans().At(0))
	return reader.Read(span, selector.NewSchema(nil).NewLabels(), request)
}

func TestGatewaySpans(t *testing.T) {
	succeeded, failed := judge.Succeeded.String(), judge.Failed.String()
	table[attrs]{
		"Dynamo":                    {dynamoSpan, succeeded + " client=true client.ttft=120.5 client.e2e=2000 client.tpot=20 tokens=7/11 join=r"},
		"Dynamo, cancelled":         {dynamoSpan.With(attrs{"request.outcome": "cancelled"}), failed},
		"Dynamo, with no outcome":   {dynamoSpan.With(attrs{"request.outcome": nil}), "client.e2e=no_completion"},
		"Dynamo's worker":           {dynamoSpan.With(attrs{"name": "handle_payload"}), ""},
		"Envoy":                     {envoySpan, succeeded + " client.e2e=2000 tokens=7/11 client.ttft=" + judge.NoClientTTFT.String()},
		"Envoy, with no tokens":     {envoySpan.With(attrs{"llm.token_count.completion": nil}), "client.e2e=no_completion"},
		"Envoy, an embedding":       {envoySpan.With(attrs{"openinference.span.kind": "EMBEDDING"}), ""},
		"agentgateway":              {agentSpan, succeeded + " client.ttft=1000 client.tpot=100"},
		"agentgateway, cut off":     {agentSpan.With(attrs{"gen_ai.usage.output_tokens": nil}), "client.e2e=no_completion"},
		"agentgateway, a refusal":   {attrs{"scope": "agentgateway", "protocol": "llm", "http.status": 429}, failed},
		"agentgateway, a tool call": {attrs{"scope": "agentgateway", "protocol": "mcp", "http.status": 500}, ""},
		"agentgateway, an attempt":  {agentSpan.With(attrs{"attempt": true}), ""},
	}.check(t, readGatewaySpan)
}

func FuzzGatewaySpans(f *testing.F) {
	f.Add("ttft_ms", "NaN", -1.0)
	f.Add("agw.ai.time_to_first_token", "1e999", 1e308)
	f.Add("output_tokens", "-3", 0.5)
	f.Fuzz(func(t *testing.T, key, text string, number float64) {
		for _, span := range []attrs{dynamoSpan, envoySpan, agentSpan} {
			for _, value := range []any{text, number} {
				var request source.Request
				if !readGatewaySpan(span.With(attrs{key: value}), &request) {
					continue
				}
				assert.GreaterOrEqual(t, request.OutputTokens, 0.0)
				for _, v := range request.Values {
					assert.True(t, !v.Known() || (v.MS >= 0 && !math.IsInf(v.MS, 0)), v)
				}
			}
		}
	})
}
