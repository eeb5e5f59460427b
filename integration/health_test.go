package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func healthRules(t *testing.T) string {
	return rulesFile(t, fixture.Write(t, "collector.yaml", "processors: {slo: {policies: [{name: p, "+ttftAt99+"}]}}"))
}

// sidecar is the series of a Collector beside one engine, which is down for some minutes from a minute on, and has a sample every 15 s.
func sidecar(name string, from, minutes int) string {
	series := func(metric, values string) string {
		return fmt.Sprintf("  - {series: '%s,gen_ai_request_model=\"m\",instance=%q}', values: %s}\n", metric, name, values)
	}
	gauge := func(usual, during int) string {
		return fmt.Sprintf("%d+0x%d %d+0x%d %[1]d+0x60", usual, 4*from, during, 4*minutes-1)
	}
	return series(`slo_engines{slo_engine_health="serving"`, gauge(1, 0)) + series(`slo_engines{slo_engine_health="down"`, gauge(0, 1)) +
		series(`slo_engine_outage_seconds_total{job="c"`, fmt.Sprintf("0+0x%d 15+15x%d %d+0x60", 4*from, 4*minutes-1, 60*minutes)) +
		series(finishedCount+`,slo_policy_name="p"`, "0+10x60") + series(metSeries+`,slo_policy_name="p"`, "0+10x60")
}

func TestAnOutageIsOfTheWholeFleet(t *testing.T) {
	rules := healthRules(t)
	for name, c := range map[string]struct {
		series string
		lower  float64
		pages  []string
	}{
		"one Collector":                {sidecar("a", 6, 2), 0.6, []string{"SLOOutage"}},
		"two are down at once":         {sidecar("a", 6, 2) + sidecar("b", 6, 2), 0.6, []string{"SLOOutage"}},
		"two restart, one after other": {sidecar("a", 5, 2) + sidecar("b", 7, 2), 1, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			promtool(t, "test", "rules", fixture.Write(t, "test.yaml", fmt.Sprintf(`
rule_files: [%q]
evaluation_interval: 15s
tests:
- interval: 15s
  input_series:
%s
  promql_expr_test:
  - expr: round(10 * sum by (slo_bound) (slo:offered_attainment:ratio_rate5m))
    eval_time: 10m
    exp_samples: [{labels: '{slo_bound="lower"}', value: %.0f}, {labels: '{slo_bound="upper"}', value: 10}]
%s`, rules, c.series, 10*c.lower, firedBy(10*time.Minute, "page", c.pages))))
		})
	}
}

func TestTheSummaryOfAnOutageNamesItsGroup(t *testing.T) {
	promtool(t, "test", "rules", fixture.Write(t, "test.yaml", fmt.Sprintf(`
rule_files: [%q]
tests:
- interval: 15s
  input_series:
%s
  alert_rule_test:
  - alertname: SLOOutage
    eval_time: 4m
    exp_alerts:
    - exp_labels: {severity: page, gen_ai_request_model: m}
      exp_annotations:
        summary: "No engine serves [gen_ai_request_model=m]: 1 stalled or down."
        runbook_url: https://github.com/otelcol-slo/otelcol-slo/blob/main/docs/runbook.md#slooutage`, healthRules(t), sidecar("a", 1, 5))))
}

// With 61 s between samples, no minute holds two, and four evaluations see each.
func TestPagesWherePrometheusScrapesSeldom(t *testing.T) {
	rules := healthRules(t)
	met, down, serving := metSeries+`,slo_policy_name="p"}`, `slo_engines{slo_engine_health="down"}`, `slo_engines{slo_engine_health="serving"}`
	missed := strings.Replace(met, `"met"`, `"missed"`, 1)
	for name, c := range map[string]struct {
		series map[string]string
		pages  []string
	}{
		"a surge":           {map[string]string{met: "0+60x60 3600+0x3", missed: "0+0x60 60+60x3"}, []string{"SLOAcuteBurn"}},
		"one slow request":  {map[string]string{met: "0+10x64", missed: "0+0x60 1+0x3"}, nil},
		"one failed scrape": {map[string]string{down: "0+0x60 1 0 0 0", serving: "1+0x60 0 1 1 1"}, nil},
		"an outage":         {map[string]string{down: "0+0x60 1 1 1 1", serving: "1+0x60 0 0 0 0"}, []string{"SLOOutage"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test := fmt.Sprintf("rule_files: [%q]\nevaluation_interval: 15s\ntests:\n- interval: 61s\n  input_series:\n", rules)
			for series, values := range c.series {
				test += fmt.Sprintf("  - {series: '%s', values: %s}\n", series, values)
			}
			promtool(t, "test", "rules", fixture.Write(t, "test.yaml", test+"  promql_expr_test:\n"+firedBy(64*time.Minute, "page", c.pages)))
		})
	}
}
