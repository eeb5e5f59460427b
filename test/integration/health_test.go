package integration

import (
	"fmt"
	"regexp"
	"slices"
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
`+groupOrder+`tests:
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

func TestTheSummaryOfAnOutageNamesItsGroupAndItsOwnEngines(t *testing.T) {
	const troubles = `  - {series: 'slo_engine_trouble{gen_ai_request_model="m",slo_engine_name="pod-a",slo_trouble="down"}', values: 1+0x60}
  - {series: 'slo_engine_trouble{gen_ai_request_model="other",slo_engine_name="pod-b",slo_trouble="slow"}', values: 1+0x60}
`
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
        summary: "[gen_ai_request_model=m] no engine serves: 1 stalled or down. pod-a is down."
        runbook_url: https://github.com/otelcol-slo/otelcol-slo/blob/main/docs/runbook.md#slooutage`, healthRules(t), sidecar("a", 1, 5)+troubles)))
}

// With 61 s between samples, no minute holds two, and four evaluations see each.
func TestPagesWherePrometheusScrapesSeldom(t *testing.T) {
	rules := healthRules(t)
	met, down, serving := offeredAs("met", "engine")+`,slo_policy_name="p"}`, `slo_engines{slo_engine_health="down"}`, `slo_engines{slo_engine_health="serving"}`
	finished := finishedCount + `,slo_policy_name="p"}`
	missed := strings.Replace(met, `"met"`, `"missed"`, 1)
	for name, c := range map[string]struct {
		series map[string]string
		pages  []string
	}{
		"a surge":           {map[string]string{met: "0+60x60 3600+0x3", missed: "0+0x60 60+60x3"}, []string{"SLOAcuteBurn"}},
		"one slow request":  {map[string]string{met: "0+10x64", missed: "0+0x60 1+0x3"}, nil},
		"one failed scrape": {map[string]string{finished: "0+60x60", down: "0+0x60 1 0 0 0", serving: "1+0x60 0 1 1 1"}, nil},
		"an outage":         {map[string]string{finished: "0+60x60", down: "0+0x60 1 1 1 1", serving: "1+0x60 0 0 0 0"}, []string{"SLOOutage"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test := fmt.Sprintf("rule_files: [%q]\nevaluation_interval: 15s\ntests:\n- interval: 61s\n  input_series:\n", rules)
			test += policySeries(0.99, "server.ttft: 1s", 64)
			for series, values := range c.series {
				test += fmt.Sprintf("  - {series: '%s', values: %s}\n", series, values)
			}
			promtool(t, "test", "rules", fixture.Write(t, "test.yaml", test+"  promql_expr_test:\n"+firedBy(64*time.Minute, "page", c.pages)))
		})
	}
}

// collector is the series of one Collector, which judges 60 requests a minute while it is busy. Its values are for every 15 s.
type collector struct{ name, serving, down, requests, overdue, up string }

func (c collector) input() (input string) {
	const model, ofPolicy = `,gen_ai_request_model="m"`, `,gen_ai_request_model="m",slo_policy_name="p"`
	none := regexp.MustCompile(`\d+\+\d+`).ReplaceAllString(c.requests, "0+0")
	for series, values := range map[string]string{
		`slo_engines{slo_engine_health="serving"` + model: c.serving,
		`slo_engines{slo_engine_health="down"` + model:    c.down,
		finishedCount + ofPolicy:                          c.requests,
		offeredAs("met", "engine") + ofPolicy:             c.requests,
		`slo_engine_overdue{` + ofPolicy[1:]:              c.overdue,
		offeredAs("missed", "engine") + ofPolicy:          none,
		`up{zone="a"`:                                     c.up,
	} {
		if values != "" {
			input += fmt.Sprintf("  - {series: '%s,job=\"c\",instance=%q}', values: %s}\n", series, c.name, values)
		}
	}
	return input
}

// Each change comes after ten minutes.
func TestPagesHoldThroughChurn(t *testing.T) {
	const busy, idle = "0+15x40", "0+0x40"
	rules := healthRules(t)
	steady := collector{name: "steady", serving: "1+0x80", down: "0+0x80", requests: "0+15x80"}
	vanishes := collector{name: "a", serving: "1+0x40 stale", down: "0+0x40 stale", requests: busy + " stale"}
	failsScrapes, overdue := vanishes, vanishes
	failsScrapes.up = "1+0x40 0+0x39"
	overdue.overdue = "0+0x30 50+0x9 stale"
	for name, c := range map[string]struct {
		collectors []collector
		// pages have fired two minutes after the change, and are all that fire ten minutes after it.
		pages []string
		// late pages only in between.
		late   []string
		budget float64
	}{
		"the pods are gone": {
			collectors: []collector{{name: "a", serving: "1+0x40 0+0x39", down: "0+0x80", requests: busy + " 600+0x39"}}, pages: []string{"SLOOutage"}, budget: -4,
		},
		"a sidecar dies after its engine": {
			collectors: []collector{{name: "a", serving: "1+0x39 0 stale", down: "0+0x39 1 stale", requests: busy + " stale"}}, pages: []string{"SLOOutage", "SLOUnwatched"}, budget: -4,
		},
		"the only Collector is lost":         {collectors: []collector{vanishes}, pages: []string{"SLOUnwatched"}, budget: 1},
		"it is lost during an incident":      {collectors: []collector{overdue}, pages: []string{"SLORequestsOverdue", "SLOUnwatched"}, budget: 1},
		"one of two is lost":                 {collectors: []collector{steady, failsScrapes}, pages: []string{"SLOUnwatched"}, budget: 1},
		"one of two sidecars is scaled down": {collectors: []collector{steady, vanishes}, budget: 1},
		"a Collector restarts under a new name, beside one whose engine is down": {
			collectors: []collector{
				failsScrapes, {name: "b", serving: "_x44 1+0x36", down: "_x44 0+0x36", requests: "_x44 0+15x36"}, {name: "c", serving: "0+0x80", down: "1+0x80"},
			}, budget: 1,
		},
		"an idle model takes a minute to scale to zero": {
			collectors: []collector{{name: "a", serving: "1+0x40 0+0x3 stale", down: "0+0x40 1+0x3 stale", requests: "0+15x10 150+0x33 stale"}}, budget: 1,
		},
		"an idle model is down": {
			collectors: []collector{{name: "a", serving: "1+0x40 0+0x39", down: idle + " 1+0x39", requests: "0+15x10 150+0x69"}}, late: []string{"SLOOutage"}, budget: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test := fmt.Sprintf("rule_files: [%q]\nevaluation_interval: 15s\n%stests:\n- interval: 15s\n  input_series:\n", rules, groupOrder)
			test += policySeries(0.9, "server.ttft: 1s", 80)
			for _, collector := range c.collectors {
				test += collector.input()
			}
			all := slices.Concat(c.pages, c.late)
			test += "  promql_expr_test:\n" + firedBy(12*time.Minute, "page", c.pages) + firedBy(20*time.Minute, "page", all)
			// The last eight minutes have no gap.
			test += fmt.Sprintf("  - {expr: 'count(count_over_time(ALERTS{severity=\"page\",alertstate=\"firing\"}[8m]) >= 32) or vector(0)', eval_time: 20m, exp_samples: [{labels: '{}', value: %d}]}\n", len(c.pages))
			test += fmt.Sprintf("  - {expr: 'round(sum(%s))', eval_time: 20m, exp_samples: [{labels: '{}', value: %v}]}\n", jointBudget, c.budget)
			promtool(t, "test", "rules", fixture.Write(t, "test.yaml", test))
		})
	}
}
