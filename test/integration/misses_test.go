package integration

import (
	"fmt"
	"testing"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const (
	ofJoint     = `slo:certain_miss:ratio_rate5m{slo_criterion_key="joint"}`
	judgedJoint = `slo:judged:increase1m{slo_criterion_key="joint"}`
	jointBudget = `slo:error_budget_left:ratio_30d{slo_criterion_key="joint"}`
	groupLower  = `slo:group_offered_attainment:ratio_rate5m{slo_bound="lower"}`
	groupUpper  = `slo:group_offered_attainment:ratio_rate5m{slo_bound="upper"}`
)

func leftAs(kind string) string {
	return fmt.Sprintf("slo_abandoned_total{slo_abandoned_kind=%q", kind)
}

// checkQueries gives the rules ten minutes of input, and compares the sum of each query.
func checkQueries(t *testing.T, rules, input string, want map[string]float64) {
	test := fmt.Sprintf("rule_files: [%q]\n%stests:\n- interval: 1m\n  input_series:\n%s  promql_expr_test:\n", rules, groupOrder, input)
	for query, value := range want {
		test += fmt.Sprintf("  - {expr: 'round(1000 * sum(%s))', eval_time: 10m, exp_samples: [{labels: '{}', value: %.0f}]}\n", query, 1000*value)
	}
	promtool(t, "test", "rules", fixture.Write(t, "test.yaml", test))
}

func TestCertainMisses(t *testing.T) {
	const overflow, named = `,otel_metric_overflow="true"`, `,gen_ai_request_model="a"`
	rules := healthRules(t)
	met, missed := offeredAs("met", "engine"), offeredAs("missed", "engine")
	driven, rejected := leftAs("driven_away"), engineResult("rejected")
	for name, c := range map[string]struct {
		perMinute map[string]int
		want      map[string]float64
	}{
		"the lost count, and stop buttons do not": {
			map[string]int{met: 60, missed: 40, offeredAs("stopped", "engine"): 50, finishedCount: 70, driven: 20, rejected: 10},
			map[string]float64{ofJoint: 0.4, judgedJoint: 100, jointBudget: -3, groupLower: 0.4, groupUpper: 0.6},
		},
		"only the driven away": {map[string]int{met: 0, missed: 20, finishedCount: 0, driven: 20}, map[string]float64{ofJoint: 1, judgedJoint: 20, groupUpper: 0}},
		"spans name their group otherwise": {
			map[string]int{met + named: 98, missed + named: 0, met: 0, missed: 2, finishedCount: 98, driven: 2},
			map[string]float64{"max(" + ofJoint + ")": 0.02, "min(" + groupUpper + ")": 0.98, "min(" + groupLower + ")": 1},
		},
		"a tenth of the spans arrive": {map[string]int{met: 8, missed: 11, finishedCount: 90, driven: 10}, map[string]float64{ofJoint: 0.2}},
		"no span and no loss is no evidence": {
			map[string]int{met: 0, missed: 0, finishedCount: 90, driven: 0}, map[string]float64{"absent(" + jointBudget + ")": 1, "absent(" + groupUpper + ")": 1},
		},
		"the overflow group stays apart": {
			map[string]int{met: 100, missed: 0, missed + overflow: 10}, map[string]float64{"max(" + ofJoint + ")": 1, "min(" + ofJoint + ")": 0},
		},
		"clients see the lost themselves": {
			map[string]int{offeredAs("met", "client"): 80, offeredAs("missed", "client"): 20, finishedCount: 200, driven: 20},
			map[string]float64{ofJoint: 0.2, judgedJoint: 100},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkQueries(t, rules, rising(c.perMinute)+policySeries(0.9, "server.ttft: 1s", 10), c.want)
		})
	}
}
