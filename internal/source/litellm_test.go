package source_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

var liteLLMCall = attrs{"name": "Received Proxy Server Request", "llm.request.type": "acompletion", "gen_ai.usage.output_tokens": 5}

func TestLiteLLMSpansFollowTheClientsLog(t *testing.T) {
	var requests []source.Request
	reader := catalog.NewSpanReader(true)
	for _, batch := range fixture.Batches(t, "litellm") {
		for _, resource := range batch.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				reader.SetScope(resource, scope)
				for _, span := range scope.Spans().All() {
					if r := (source.Request{}); reader.Read(span, selector.NewSchema(nil).NewLabels(), &r) {
						requests = append(requests, r)
					}
				}
			}
		}
	}
	type call struct {
		Case       string
		Status     int
		Start, E2E float64
	}
	for _, c := range fixture.Lines[call](t, "captures/litellm/requests.jsonl.gz") {
		if c.Case == "leave" || c.Status == 401 {
			continue
		}
		require.NotEmpty(t, requests, c)
		r := requests[0]
		requests = requests[1:]
		assert.InDelta(t, c.Start, float64(r.Start)/1e9, 0.02, c)
		assert.Equal(t, c.Status != 200, r.Success == judge.Failed, c)
		assert.False(t, r.Values[policy.ClientTTFT].Known(), c)
		if c.Status == 200 {
			assert.InDelta(t, 1000*c.E2E, r.Values[policy.ClientE2E].MS, 20, c)
		}
	}
	assert.Empty(t, requests)
}

func TestLiteLLMSpans(t *testing.T) {
	table[attrs]{
		"a call":       {liteLLMCall, "client=true client.e2e=2000 tokens=0/5"},
		"an attempt":   {liteLLMCall.With(attrs{"name": "litellm_request"}), ""},
		"an embedding": {liteLLMCall.With(attrs{"llm.request.type": "aembedding"}), ""},
		"a bad key":    {liteLLMCall.With(attrs{"error.type": "AuthenticationError", "error.code": "401"}), judge.Failed.String()},
		"a timeout":    {liteLLMCall.With(attrs{"error.type": "Timeout", "error.code": "408"}), judge.Failed.String()},
	}.check(t, readSpan)
}

func TestLiteLLMsLatencyPerTokenIsNoTPOT(t *testing.T) {
	assert.Nil(t, catalog.Metric("litellm_deployment_latency_per_output_token"))
}

func FuzzLiteLLM(f *testing.F) {
	f.Add("acompletion", "", "", `["stop"]`, 5.0)
	f.Add("aresponses", "429", "RateLimitError", "[", -1.0)
	f.Fuzz(func(t *testing.T, callType, code, errorType, finish string, tokens float64) {
		var r source.Request
		if readSpan(liteLLMCall.With(attrs{
			"llm.request.type": callType, "error.code": code, "error.type": errorType, "gen_ai.response.finish_reasons": finish, "gen_ai.usage.output_tokens": tokens,
		}), &r) {
			assert.True(t, r.Client)
			assert.GreaterOrEqual(t, r.OutputTokens, 0.0)
			assert.True(t, errorType == "" || r.Success == judge.Failed)
		}
	})
}
