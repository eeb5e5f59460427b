package integration

import (
	"fmt"
	"testing"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func leftAs(kind string) string {
	return fmt.Sprintf("slo_abandoned_total{slo_abandoned_kind=%q", kind)
}

func TestCertainMisses(t *testing.T) {
	const (
		server   = "server.ttft: {max: 1s, attainment_target: 0.9}, server.e2e: 8s"
		ofJoint  = `slo:certain_miss:ratio_rate5m{slo_criterion_key="joint"}`
		ofTTFT   = `slo:certain_miss:ratio_rate5m{slo_criterion_key="server.ttft"}`
		requests = `slo:judged:increase1m{slo_criterion_key="joint"}`
		budget   = `slo:error_budget_left:ratio_30d{slo_criterion_key="joint"}`
		overflow = `,otel_metric_overflow="true"`
	)
	driven, stopped, rejected := leftAs("driven_away"), leftAs("stopped"), engineResult("rejected")
	ttft := func(outcome string) string { return observed("server.ttft", outcome) }
	for name, c := range map[string]struct {
		pipeline, criteria string
		perMinute          map[string]int
		want               map[string]float64
	}{
		"the driven away and the rejected count, and stop buttons do not": {
			"traces", server,
			map[string]int{metSeries: 60, missedSeries: 10, judgedTTFT("fail", ""): 5, finishedCount: 70, driven: 20, rejected: 10, stopped: 50, leftAs("unknown"): 50},
			map[string]float64{ofJoint: 0.4, ofTTFT: 0.35, requests: 100, budget: -3},
		},
		"a group has no spans, and only the driven away": {"traces", server, map[string]int{driven: 20}, map[string]float64{ofJoint: 1, ofTTFT: 1, requests: 20}},
		"spans name their group otherwise": {
			"traces", server,
			map[string]int{judged("met", "a"): 98, judged("missed", "a"): 0, finishedCount: 98, driven: 2},
			map[string]float64{"max(" + ofJoint + ")": 0.02},
		},
		"a tenth of the spans arrive": {"traces", server, map[string]int{metSeries: 8, missedSeries: 1, finishedCount: 90, driven: 10}, map[string]float64{ofJoint: 0.2}},
		"no span and no loss is no evidence": {
			"traces", server, map[string]int{finishedCount: 90, driven: 0}, map[string]float64{"absent(" + budget + ")": 1},
		},
		"the overflow group stays apart": {
			"traces", server, map[string]int{metSeries: 100, missedSeries: 0, missedSeries + overflow: 10}, map[string]float64{"max(" + ofJoint + ")": 1, "min(" + ofJoint + ")": 0},
		},
		"clients see the lost themselves": {
			"traces", "client.e2e: 8s, " + server, map[string]int{metSeries: 80, missedSeries: 20, driven: 20, rejected: 5}, map[string]float64{ofJoint: 0.2, requests: 100},
		},
		"no tracing, and the driven away had a late first token": {
			"metrics", server, map[string]int{finishedCount: 80, driven: 20, ttft("pass"): 80, ttft("fail"): 20}, map[string]float64{ofJoint: 0.2, ofTTFT: 0.2, requests: 100},
		},
		"no tracing, and the driven away had no token": {
			"metrics", server, map[string]int{finishedCount: 70, driven: 20, rejected: 10, ttft("pass"): 60, ttft("fail"): 10}, map[string]float64{ofJoint: 0.4, ofTTFT: 0.4, requests: 100},
		},
		"no tracing, and only the driven away": {"metrics", server, map[string]int{driven: 20}, map[string]float64{ofJoint: 1, ofTTFT: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test := fmt.Sprintf("rule_files: [%q]\ntests:\n- interval: 1m\n  input_series:\n", rulesFile(t, fixture.Write(t, "collector.yaml", fmt.Sprintf(`
processors: {slo: {policies: [{name: p, attainment_target: 0.9, criteria: {%s}}]}}
service: {pipelines: {%s: {processors: [slo]}}}`, c.criteria, c.pipeline))))
			test += rising(c.perMinute) + "  promql_expr_test:\n"
			for query, want := range c.want {
				test += fmt.Sprintf("  - {expr: 'round(1000 * sum(%s))', eval_time: 10m, exp_samples: [{labels: '{}', value: %.0f}]}\n", query, 1000*want)
			}
			promtool(t, "test", "rules", fixture.Write(t, "test.yaml", test))
		})
	}
}
