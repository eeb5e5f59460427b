package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func gatewayRules(t *testing.T, pipeline, criteria string) string {
	return rulesFile(t, fixture.Write(t, "collector.yaml", fmt.Sprintf(`
processors: {slo: {policies: [{name: p, attainment_target: 0.99, criteria: {%s}}]}}
service: {pipelines: {%s: {processors: [slo]}}}`, criteria, pipeline)))
}

func TestAGatewayPagesWhenItsEngineDies(t *testing.T) {
	// Samples are 15 s apart. The engine dies after 25 minutes, and the flush and the scrape may hold that back for 45 s.
	const death, steady, stops, starts = 25 * time.Minute, "0+30x120", "0+30x103 3090+0x17", "0+0x103 30+30x17"
	for _, pipeline := range []string{"metrics", "traces"} {
		for name, c := range map[string]struct {
			served, result, outcome, lost string
			pages                         []string
		}{
			"healthy":       {steady, "failed", "missed", "0+0x120", nil},
			"errors":        {stops, "failed", "missed", starts, []string{"SLOAcuteBurn"}},
			"refusals":      {stops, "rejected", "missed", starts, []string{"SLOAcuteBurn"}},
			"clients leave": {steady, "abandoned", "unknown", starts, nil},
		} {
			t.Run(pipeline+" "+name, func(t *testing.T) {
				t.Parallel()
				test := fmt.Sprintf("rule_files: [%q]\nevaluation_interval: 15s\ntests:\n- interval: 15s\n  input_series:\n", gatewayRules(t, pipeline, "client.ttft: 1s"))
				test += policySeries(0.99, "client.ttft: 1s", 120)
				for series, values := range map[string]string{
					finishedCount: c.served, observed("client.ttft", "pass"): c.served, observed("client.ttft", "fail"): "0+0x120", engineResult(c.result): c.lost,
					offeredAs("met", "gateway"): c.served, offeredAs(c.outcome, "gateway"): c.lost,
				} {
					test += fmt.Sprintf("  - {series: '%s,slo_policy_name=\"p\"}', values: %s}\n", series, values)
				}
				test += "  promql_expr_test:\n" + firedBy(death, "page", nil) + firedBy(death, "ticket", nil) + firedBy(death+120*time.Second, "page", c.pages)
				promtool(t, "test", "rules", fixture.Write(t, "test.yaml", test))
			})
		}
	}
}

func TestMissesAtAGateway(t *testing.T) {
	const (
		client  = "client.ttft: {max: 1s, attainment_target: 0.9}"
		noData  = `count(ALERTS{alertname="SLONoData"}) or vector(0)`
		unknown = `count(ALERTS{alertname="SLOEvidenceUnknown"}) or vector(0)`
	)
	pass, fail, cut, rejected := observed("client.ttft", "pass"), observed("client.ttft", "fail"), observed("client.ttft", "unknown"), engineResult("rejected")
	gateway := func(met, missed int) map[string]int {
		return map[string]int{
			finishedCount: 90, rejected: 10, pass: 80, fail: 10, offeredAs("met", "gateway"): 80, offeredAs("missed", "gateway"): 20,
			offeredAs("met", "client"): met, offeredAs("missed", "client"): missed,
		}
	}
	alone := map[string]float64{ofJoint: 0.2, judgedJoint: 100, jointBudget: -19, aggregateLower: 0.789, aggregateUpper: 0.889, noData: 0, unknown: 0}
	for name, c := range map[string]struct {
		pipeline, criteria string
		perMinute          map[string]int
		want               map[string]float64
	}{
		"no tracing":           {"metrics", client, gateway(0, 0), alone},
		"no span comes":        {"traces", client, gateway(0, 0), alone},
		"the spans are better": {"traces", client, gateway(90, 10), alone},
		"the spans are worse":  {"traces", client, gateway(60, 40), map[string]float64{ofJoint: 0.4, judgedJoint: 100}},
		"too few spans":        {"traces", client, gateway(0, 1), map[string]float64{ofJoint: 0.2}},
		"nothing comes":        {"traces", client, map[string]int{finishedCount: 0}, map[string]float64{noData: 1, "absent(" + jointBudget + ")": 1}},
		"only errors":          {"traces", client, map[string]int{rejected: 50, offeredAs("missed", "gateway"): 50}, map[string]float64{ofJoint: 1, aggregateUpper: 0, noData: 0}},
		"a limit in a bucket":  {"traces", client, map[string]int{finishedCount: 50, cut: 50}, map[string]float64{unknown: 1}},
		"which spans judge":    {"traces", client, map[string]int{finishedCount: 50, cut: 50, metSeries: 50}, map[string]float64{unknown: 0}},
		"the results are the engines'": {
			"traces", client + ", server.e2e: 8s", map[string]int{finishedCount: 500, rejected: 500, pass: 70, fail: 30, offeredAs("met", "gateway"): 70, offeredAs("missed", "gateway"): 30}, map[string]float64{ofJoint: 0.3, judgedJoint: 100, noData: 0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkQueries(t, gatewayRules(t, c.pipeline, c.criteria), rising(c.perMinute)+policySeries(0.99, c.criteria, 10), c.want)
		})
	}
}
