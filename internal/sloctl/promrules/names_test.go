package promrules

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/otlptranslator"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func metricName(m *metrics.Metric) string {
	var kind otlptranslator.MetricType = otlptranslator.MetricTypeGauge
	if m.Counter {
		kind = otlptranslator.MetricTypeMonotonicCounter
	}
	namer := otlptranslator.NewMetricNamer("", otlptranslator.UnderscoreEscapingWithSuffixes)
	name, _ := namer.Build(otlptranslator.Metric{Name: m.Name, Unit: m.Unit, Type: kind})
	return name
}

func labelName(key string) string {
	name, _ := new(otlptranslator.LabelNamer).Build(key)
	return name
}

func TestNamesAreThoseOfThePrometheusExporter(t *testing.T) {
	assert.Equal(t, "slo_requests_total", metricName(metrics.Requests))
	assert.Equal(t, "slo_attainment_ratio", metricName(metrics.Attainment))
	assert.Equal(t, "slo_criterion_limit_seconds", metricName(metrics.CriterionLimit))
	assert.Equal(t, "slo_engine_queue_breached", metricName(metrics.QueueBreached))
	assert.Equal(t, "gen_ai_token_type", labelName(metrics.TokenTypeKey))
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
		promdata.PolicyLabel:                   {"$policy"},
		labelName(metrics.OutcomeKey):          wordsBelow(judge.NumOutcomes),
		labelName(metrics.CriterionOutcomeKey): wordsBelow(judge.NumCriterionOutcomes),
		labelName(metrics.EngineHealthKey):     wordsBelow(tally.NumHealths),
		"__name__":                             names,
		modelLabel:                             {"$model"},
		promdata.BoundLabel:                    {metrics.LowerBound, metrics.UpperBound},
		labelName(metrics.TokenTypeKey):        {metrics.InputTokens, metrics.OutputTokens},
	}
	matchers := regexp.MustCompile(`(\w+)(?:=~?|![=~])\\"(.*?)\\"`).FindAllStringSubmatch(string(dashboard), -1)
	require.NotEmpty(t, matchers)
	for _, matcher := range matchers {
		assert.Subset(t, values[matcher[1]], strings.Split(matcher[2], "|"), matcher[0])
	}
}

func recordedNames(t *testing.T) (names []string) {
	for _, r := range rulesOf(t, Options{}) {
		names = append(names, r.Record)
	}
	return names
}

func TestTheRulesUseOnlyNamesThatExist(t *testing.T) {
	names := recordedNames(t)
	for _, m := range metrics.All {
		names = append(names, metricName(m))
	}
	for _, key := range metrics.Keys {
		names = append(names, labelName(key))
	}
	for _, r := range rulesOf(t, Options{}) {
		assert.Subset(t, names, regexp.MustCompile(`\b(slo|gen_ai)[_:][\w:]+`).FindAllString(r.Expr, -1), r.Record+r.Alert)
	}
}

func wordsBelow[Enum ~uint8](count Enum) (words []string) {
	for value := range count {
		words = append(words, fmt.Sprint(value))
	}
	return words
}
