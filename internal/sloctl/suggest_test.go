package sloctl

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/collectorconfig"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// suggested returns the printed policies, once eval has passed its gate with them on the same input.
func suggested(t *testing.T, got result, stdin, input string) []config.CompiledPolicy {
	t.Helper()
	path := fixture.Write(t, "slo.yaml", got.stdout)
	gated := sloctl(t, stdin, "eval --gate --config "+path+" "+input)
	require.Equal(t, exitOK, gated.code, "%s%s%s", got.stderr, got.stdout, gated.stderr)
	collector, err := collectorconfig.Read(t.Context(), path)
	require.NoError(t, err)
	return collector.Policies
}

func limitsOf(p config.CompiledPolicy) map[string]float64 {
	limits := map[string]float64{}
	for _, c := range p.Criteria {
		limits[c.Key.String()] = c.MaxMS
	}
	return limits
}

// modelSpans has a span for each pair of TTFT and TPOT, in milliseconds.
func modelSpans(t *testing.T, model string, latencies ...[2]float64) string {
	var kinds []fixture.Attributes
	for _, ms := range latencies {
		kinds = append(kinds, fixture.Attributes{
			selector.Model: model, "gen_ai.usage.completion_tokens": 2,
			"gen_ai.latency.time_to_first_token": ms[0] / 1000, "gen_ai.latency.e2e": (ms[0] + ms[1]) / 1000,
		})
	}
	text, err := (&ptrace.JSONMarshaler{}).MarshalTraces(fixture.Spans(1, kinds...))
	require.NoError(t, err)
	return string(text) + "\n"
}

func alikeLatencies(count int, ttft, tpot float64) [][2]float64 {
	return slices.Repeat([][2]float64{{ttft, tpot}}, count)
}

func TestSuggestSharesTheBudgetBetweenCriteriaThatMissApart(t *testing.T) {
	latencies := alikeLatencies(92, 99.5, 9.95)
	for i := range 4 {
		latencies = append(latencies, [2]float64{float64(195 + 100*i), 9.95}, [2]float64{99.5, float64(10*i) + 19.5})
	}
	spans := modelSpans(t, "m", latencies...)
	// Each criterion alone would allow 100 ms and 10 ms, which only 92% meet together.
	policies := suggested(t, sloctl(t, spans, "suggest --target 0.96 -"), spans, "-")
	assert.Equal(t, map[string]float64{"server.ttft": 300, "server.tpot": 30}, limitsOf(policies[0]))
	assert.Equal(t, 0.96, policies[0].Target)
}

func TestSuggestKeepsModelsApartAndTheirNamesText(t *testing.T) {
	models := []string{"1.10", "true", "null", "a/Chat", "b/chat", "${env:HOME} $$ $", "x\"\n  y: [#\\", "\x1b[2J\u2028模型", "", strings.Repeat("n", 200)}
	var spans string
	for i, model := range models {
		spans += modelSpans(t, model, alikeLatencies(120-i, float64(100*i+99)+0.5, 9.95)...)
	}
	got := sloctl(t, spans, "suggest -")
	assert.Equal(t, exitOK, got.code, got.stderr)
	assert.NotContains(t, got.stdout, "\x1b")
	policies := suggested(t, got, spans, "-")
	require.Len(t, policies, len(models))
	for i, p := range policies {
		assert.Equal(t, selector.Match{selector.Model: {models[i]}}, p.Match)
		assert.Equal(t, map[string]float64{"server.ttft": float64(100*i + 100), "server.tpot": 10}, limitsOf(p))
	}
}

func TestSuggestPrintsWhatItCanAndFailsForTheRest(t *testing.T) {
	spans := modelSpans(t, "busy", alikeLatencies(100, 90, 9)...) + modelSpans(t, "rare", alikeLatencies(99, 90, 9)...)
	got := sloctl(t, spans, "suggest -")
	assert.Equal(t, exitUndecided, got.code)
	assert.Contains(t, got.stderr, "no limits for model \"rare\".\n  There are too few requests: 99, where a target of 99% needs 100.")
	assert.Contains(t, got.stdout, `# There is no policy for model "rare"`)
	assert.Len(t, suggested(t, got, spans, "-"), 1)

	assert.Contains(t, sloctl(t, modelSpans(t, "m", alikeLatencies(19, 90, 9)...), "suggest --target 0.5 -").stderr, "19, where a target of 50% needs 20")

	spans = ""
	for i := range selector.MaxPolicies + 1 {
		spans += modelSpans(t, fmt.Sprint("m", i), alikeLatencies(20+min(i, 1), 90, 9)...)
	}
	got = sloctl(t, spans, "suggest --target 0.9 -")
	assert.Contains(t, got.stderr, "no limits for model \"m0\".\n  A Collector takes at most 64 policies")
	assert.Len(t, suggested(t, got, spans, "-"), selector.MaxPolicies)
}

func TestSuggestDoesNotTakeTheOverflowForRequestsWithNoModel(t *testing.T) {
	spans := modelSpans(t, "", alikeLatencies(100, 89.5, 9)...)
	for i := range config.Default().CardinalityLimit + 100 {
		spans += modelSpans(t, fmt.Sprint("m", i), alikeLatencies(1, 900, 9)...)
	}
	got := sloctl(t, spans, "suggest -")
	assert.Equal(t, exitUndecided, got.code)
	assert.Contains(t, got.stderr, "no limits for the models past the first 1000.\n  There are too many models to tell apart.")
	assert.Contains(t, got.stdout, "For the requests that name no model, from 100 requests.")
	assert.Equal(t, 90.0, limitsOf(suggested(t, got, spans, "-")[0])["server.ttft"])
}
