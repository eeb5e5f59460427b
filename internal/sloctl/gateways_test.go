package sloctl

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

func TestNamesWithNoPrefix(t *testing.T) {
	for _, engine := range []string{"nim", "trtllm"} {
		got := sloctl(t, "", "eval --slo server.ttft:500 --json @faults/unprefixed/"+engine).objects(t)[0]
		expect(t, got, fields{"attainment_lower": 0.8, "attainment_upper": 0.8, "details/engine/finished": 10})
	}
}

func TestAGatewaysScrapesServeAClientPolicy(t *testing.T) {
	for name, c := range map[string]struct {
		limit           string
		offered, failed float64
	}{"dynamo": {"470", 20, 3}, "envoy-ai-gateway": {"500", 18, 8}, "agentgateway": {"500", 18, 3}, "llm-d": {"400", 18, 3}} {
		line := "eval --slo client.ttft:" + c.limit + " @made-up/gateways/" + name
		got := sloctl(t, "", line+" --json").objects(t)
		require.Len(t, got, 1, name)
		// Of 10 that finished, 8 were in time; 8 more failed or were rejected, and the rest left.
		// The two late first tokens may be those of failed requests.
		expect(t, got[0], fields{"attainment_lower": (10 - 0.2*(10+c.failed)) / c.offered, "attainment_upper": 10.0 / 18, "details/engine/offered": c.offered})
		for target, code := range map[string]int{"0.25": 0, "0.43": exitUndecided, "0.7": exitFailed} {
			assert.Equal(t, code, sloctl(t, "", line+" --gate --target "+target).code, "%s at %s", name, target)
		}
	}
}

func TestAGatewayIsAddedNeitherToEnginesNorToSpans(t *testing.T) {
	const gateway = " @made-up/gateways/dynamo"
	for criteria, offered := range map[string]int{"client.ttft:470": 20, "server.ttft:500": 10, "client.ttft:470 --slo server.ttft:500": 10} {
		expect(t, engineOf(t, "eval --slo "+criteria+gateway+" @faults/unprefixed/nim"), fields{"offered": offered})
	}
	assert.Equal(t, exitUndecided, sloctl(t, "", "eval --gate --target 0.1 --slo client.ttft:470 --slo server.ttft:500 @faults/unprefixed/nim"+gateway).code)

	good := fixture.Attributes{"gen_ai.operation.name": "chat", "gen_ai.response.time_to_first_chunk": 0.1, "gen_ai.usage.output_tokens": 5}
	clients := func(other fixture.Attributes) string {
		traces := fixture.Spans(10, good, other)
		for span := range walk.Spans(traces) {
			span.SetKind(ptrace.SpanKindClient)
		}
		text, err := new(ptrace.JSONMarshaler).MarshalTraces(traces)
		require.NoError(t, err)
		return string(text)
	}
	const line = "eval --slo client.ttft:470 -" + gateway
	sawAll := sloctl(t, clients(good.With(fixture.Attributes{"error.type": "500"})), line+" --json").objects(t)
	require.Len(t, sawAll, 1)
	expect(t, sawAll[0], fields{"offered": 20, "attainment_lower": 0.5})

	sawNoErrors := sloctl(t, clients(good), line+" --json").objects(t)
	require.Len(t, sawNoErrors, 2)
	expect(t, sawNoErrors[0], fields{"offered": 20, "attainment_lower": 1})
	expect(t, sawNoErrors[1], fields{"details/run": "gateway metrics", "attainment_upper": 10.0 / 18})
	assert.Equal(t, exitFailed, sloctl(t, clients(good), line+" --gate --target 0.9").code)
}
