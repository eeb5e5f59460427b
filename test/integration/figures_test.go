package integration

import (
	"fmt"
	"testing"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// edgeCase is counters that rise by so much a minute, and the bounds that a recording rule gives for them.
type edgeCase struct {
	perMinute map[string]int
	// want leaves out a bound that is withheld.
	want map[string]float64
}

func engineResult(result string) string {
	return fmt.Sprintf("slo_engine_requests_total{slo_engine_result=%q", result)
}

func judged(outcome, model string) string {
	return fmt.Sprintf("slo_requests_total{slo_outcome=%q,gen_ai_request_model=%q", outcome, model)
}

func judgedTTFT(outcome, model string) string {
	return fmt.Sprintf(`slo_criterion_requests_total{slo_criterion_key="server.ttft",slo_criterion_outcome=%q,gen_ai_request_model=%q`, outcome, model)
}

const outageSeconds = `slo_engine_outage_seconds_total{job="c"`

var outage = map[string]float64{"lower": 0, "upper": 0}

func TestOfferedAttainmentAtTheEdges(t *testing.T) {
	checkEdges(t, "slo:offered_attainment:ratio_rate5m", "traces", "server.ttft: 1s", map[string]edgeCase{
		"nothing is offered":        {map[string]int{finishedCount: 0, judged("met", "a"): 0}, nil},
		"every request is rejected": {map[string]int{finishedCount: 0, engineResult("rejected"): 60}, outage},
		"every request is rejected, and the spans are unmeasurable": {
			map[string]int{finishedCount: 0, engineResult("rejected"): 60, judged("met", "a"): 0, judged("unknown", "a"): 5, judgedTTFT("unknown", "a"): 5}, outage,
		},
		"every request fails, and late spans met the policy": {
			map[string]int{finishedCount: 0, engineResult("failed"): 60, judged("met", "a"): 5, judgedTTFT("pass", "a"): 5}, outage,
		},
		"some press stop": {
			map[string]int{finishedCount: 60, engineResult("abandoned"): 40, leftAs("stopped"): 20, judged("met", "a"): 60}, map[string]float64{"lower": 0.6, "upper": 0.75},
		},
		"all press stop": {map[string]int{finishedCount: 0, engineResult("abandoned"): 40, leftAs("stopped"): 40}, map[string]float64{"lower": 0, "upper": 1}},
		"no engine serves, and nothing is counted": {map[string]int{finishedCount: 0, outageSeconds: 60}, outage},
		"no engine serves for half the time": {
			map[string]int{finishedCount: 60, outageSeconds: 30, judged("met", "a"): 48, judged("missed", "a"): 12}, map[string]float64{"lower": 0.4, "upper": 0.8},
		},
		"one group of two is unmeasurable": {
			map[string]int{
				finishedCount: 80, engineResult("abandoned"): 20,
				judged("met", "a"): 60, judgedTTFT("pass", "a"): 60, judged("unknown", "b"): 20, judgedTTFT("unknown", "b"): 20,
			},
			map[string]float64{"lower": 0.6, "upper": 0.8},
		},
		"every group is unmeasurable": {
			map[string]int{finishedCount: 80, engineResult("abandoned"): 20, judged("met", "a"): 0, judged("unknown", "a"): 80, judgedTTFT("unknown", "a"): 80},
			map[string]float64{"upper": 0.8},
		},
	})
}

func TestAggregateAttainmentAtTheEdges(t *testing.T) {
	const record = "slo:aggregate_attainment:ratio_rate5m"
	rejected := edgeCase{map[string]int{finishedCount: 0, engineResult("rejected"): 60}, outage}
	checkEdges(t, record, "metrics", "server.ttft: 1s, server.e2e: 8s", map[string]edgeCase{
		"every request is rejected":                  rejected,
		"requests finish, and there is no histogram": {map[string]int{finishedCount: 60}, nil},
		"no engine serves, and nothing is counted":   {map[string]int{finishedCount: 0, outageSeconds: 60}, outage},
		"stop buttons, and an outage": {
			map[string]int{
				finishedCount: 60, engineResult("abandoned"): 20, leftAs("stopped"): 20, outageSeconds: 30,
				observed("server.e2e", "pass"): 60, observed("server.ttft", "pass"): 80,
			},
			map[string]float64{"lower": 0.5, "upper": 1},
		},
		"one histogram is missing, and all fail the other": {
			map[string]int{finishedCount: 60, observed("server.e2e", "pass"): 0, observed("server.e2e", "fail"): 60}, outage,
		},
		"one histogram is missing, and some fail the other": {
			map[string]int{finishedCount: 60, observed("server.e2e", "pass"): 45, observed("server.e2e", "fail"): 15}, map[string]float64{"upper": 0.75},
		},
	})
	checkEdges(t, record, "metrics", itl, map[string]edgeCase{
		"only gaps are limited, and every request is rejected": rejected,
		"only gaps are limited, and requests finish":           {map[string]int{finishedCount: 60, observed("server.itl", "pass"): 600}, nil},
	})
}

// rising is promtool's input for ten minutes of counters.
func rising(perMinute map[string]int) (input string) {
	for series, rise := range perMinute {
		if series != outageSeconds {
			series += `,slo_policy_name="p"`
		}
		input += fmt.Sprintf("  - {series: '%s}', values: 0+%dx10}\n", series, rise)
	}
	return input
}

func checkEdges(t *testing.T, record, pipeline, criteria string, cases map[string]edgeCase) {
	rules := rulesFile(t, fixture.Write(t, "collector.yaml", fmt.Sprintf(`
processors: {slo: {policies: [{name: p, criteria: {%s}}]}}
service: {pipelines: {%s: {processors: [slo]}}}`, criteria, pipeline)))
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test := fmt.Sprintf("rule_files: [%q]\n%stests:\n- interval: 1m\n  input_series:\n", rules, groupOrder)
			test += rising(c.perMinute) + policySeries(0, criteria, 10)
			test += fmt.Sprintf("  promql_expr_test:\n  - expr: round(1000 * sum by (slo_bound) (%s))\n    eval_time: 10m\n    exp_samples:\n", record)
			for bound, value := range c.want {
				test += fmt.Sprintf("    - {labels: '{slo_bound=%q}', value: %.0f}\n", bound, 1000*value)
			}
			promtool(t, "test", "rules", fixture.Write(t, "test.yaml", test))
		})
	}
}
