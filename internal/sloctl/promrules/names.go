package promrules

import (
	"fmt"
	"strings"

	"github.com/prometheus/otlptranslator"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// The namers translate as the Collector's Prometheus exporter does by default.
var (
	metricNamer = otlptranslator.NewMetricNamer("", otlptranslator.UnderscoreEscapingWithSuffixes)
	labelNamer  = otlptranslator.LabelNamer{}
)

var (
	policyLabel           = labelName(metrics.PolicyNameKey)
	outcomeLabel          = labelName(metrics.OutcomeKey)
	criterionLabel        = labelName(metrics.CriterionKey)
	criterionOutcomeLabel = labelName(metrics.CriterionOutcomeKey)
	causeLabel            = labelName(metrics.CauseKey)
	resultLabel           = labelName(metrics.EngineResultKey)
	kindLabel             = labelName(metrics.AbandonedKindKey)
	healthLabel           = labelName(metrics.EngineHealthKey)
	overflowLabel         = labelName(metrics.OverflowKey)
	tokenTypeLabel        = labelName(metrics.TokenTypeKey)
	boundLabel            = labelName(metrics.BoundKey)
)

// The matchers that several rules use.
var (
	ended            = is(resultLabel, tally.Finished, tally.EngineFailed)
	finished         = is(resultLabel, tally.Finished)
	rejected         = is(resultLabel, tally.Rejected)
	drivenAway       = is(kindLabel, tally.DrivenAway)
	criterionFailed  = is(criterionOutcomeLabel, judge.Fail)
	criterionUnknown = is(criterionOutcomeLabel, judge.CriterionUnknown)
	// notITL leaves out the histogram that counts gaps, and not requests.
	notITL = isNot(criterionLabel, policy.ServerITL)
	// clientCriteria are those that a gateway's histograms serve.
	clientCriteria = criterionLabel + `=~"client[.].+"`
)

func metricName(m *metrics.Metric) string {
	var kind otlptranslator.MetricType = otlptranslator.MetricTypeGauge
	if m.Counter {
		kind = otlptranslator.MetricTypeMonotonicCounter
	}
	return mustTranslate(metricNamer.Build(otlptranslator.Metric{Name: m.Name, Unit: m.Unit, Type: kind}))
}

func labelName(key string) string { return mustTranslate(labelNamer.Build(key)) }

// mustTranslate is for the catalog's names, which no input can change.
func mustTranslate(name string, err error) string {
	if err != nil {
		panic(err)
	}
	return name
}

// is matches a label that has one of the values. Where there are several, each must be a plain word.
func is[Value ~string | ~uint8](label string, values ...Value) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	if len(words) == 1 {
		return fmt.Sprintf("%s=%q", label, words[0])
	}
	return fmt.Sprintf("%s=~%q", label, strings.Join(words, "|"))
}

func isNot(label string, value fmt.Stringer) string { return fmt.Sprintf("%s!=%q", label, value) }
