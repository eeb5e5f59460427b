package promrules

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestNamesAreThoseOfThePrometheusExporter(t *testing.T) {
	assert.Equal(t, "slo_requests_total", metricName(metrics.Requests))
	assert.Equal(t, "slo_attainment_ratio", metricName(metrics.Attainment))
	assert.Equal(t, "slo_criterion_limit_seconds", metricName(metrics.CriterionLimit))
	assert.Equal(t, "slo_engine_queue_breached", metricName(metrics.QueueBreached))
	assert.Equal(t, "gen_ai_token_type", tokenTypeLabel)
}

// The dashboard is made in the tools module, which does not import this one.
func TestTheDashboardUsesOnlyNamesAndValuesThatExist(t *testing.T) {
	dashboard, err := os.ReadFile(fixture.Path(t, "deploy/grafana/dashboard.json"))
	require.NoError(t, err)

	modelLabel := labelName(selector.Model)
	names := append(recordedNames(t), modelLabel)
	for _, m := range metrics.All {
		names = append(names, metricName(m))
	}
	for _, key := range metrics.Keys {
		names = append(names, labelName(key))
	}
	used := regexp.MustCompile(`\b(slo|gen_ai)[_:][\w:]+`).FindAllString(string(dashboard), -1)
	require.NotEmpty(t, used)
	assert.Subset(t, names, used)

	values := map[string][]string{
		policyLabel:           {"$policy"},
		outcomeLabel:          wordsBelow(judge.NumOutcomes),
		criterionOutcomeLabel: wordsBelow(judge.NumCriterionOutcomes),
		healthLabel:           wordsBelow(tally.NumHealths),
		"__name__":            names,
		modelLabel:            {"$model"},
		boundLabel:            {metrics.LowerBound, metrics.UpperBound},
		tokenTypeLabel:        {metrics.InputTokens, metrics.OutputTokens},
	}
	matchers := regexp.MustCompile(`(\w+)(?:=~?|![=~])\\"(.*?)\\"`).FindAllStringSubmatch(string(dashboard), -1)
	require.NotEmpty(t, matchers)
	for _, matcher := range matchers {
		assert.Subset(t, values[matcher[1]], strings.Split(matcher[2], "|"), matcher[0])
	}
}

func recordedNames(t *testing.T) (names []string) {
	for _, pipeline := range []string{"traces", "metrics"} {
		config := "processors: {slo: {policies: [{name: p, attainment_target: 0.9, criteria: {server.e2e: 1s}}]}}\nservice: {pipelines: {%s: {processors: [slo]}}}"
		for _, g := range groupsOf(t, fmt.Sprintf(config, pipeline), Options{}) {
			for _, r := range g.Rules {
				names = append(names, r.Record)
			}
		}
	}
	return names
}

func wordsBelow[Enum ~uint8](count Enum) (words []string) {
	for value := range count {
		words = append(words, fmt.Sprint(value))
	}
	return words
}
