package integration

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func rulesFile(t *testing.T, config string, flags ...string) string {
	return fixture.Write(t, "rules.yaml", collectortest.Sloctl(t, append([]string{"rules", "--config", config}, flags...)...))
}

func promtool(t *testing.T, args ...string) {
	t.Helper()
	output, err := exec.Command("promtool", args...).CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestRulesOfEveryExampleAreValid(t *testing.T) {
	t.Parallel()
	examples, err := filepath.Glob(fixture.Path(t, "examples/*.yaml"))
	require.NoError(t, err)
	args := []string{"check", "rules", "--lint-fatal", rulesFile(t, fixture.Write(t, "odd.yaml",
		`processors: {slo: {dimensions: ['a") or vector(1) #', "9 é"], policies: [{name: p, attainment_target: 1, criteria: {server.itl: {max: 1s, attainment_target: 0.5}}}]}}`))}
	for _, example := range examples {
		if filepath.Base(example) != "fleet-kafka-producer.yaml" {
			args = append(args, rulesFile(t, example))
		}
	}
	promtool(t, args...)
}

func TestThePrometheusRuleHoldsTheSameRules(t *testing.T) {
	var plain, resource map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(collectortest.Sloctl(t, "rules", "--config", "examples/tiers.yaml")), &plain))
	require.NoError(t, yaml.Unmarshal([]byte(collectortest.Sloctl(t, "rules", "--config", "examples/tiers.yaml", "--prometheus-rule")), &resource))
	assert.Equal(t, "PrometheusRule", resource["kind"])
	assert.Equal(t, plain, resource["spec"])
}

// scenario is counters with a sample a minute, and the alerts that fire at some times, as "name severity",
// followed by their number if there are several.
type scenario struct {
	target   float64
	pipeline string
	flags    []string
	series   map[string]string
	firing   map[string][]string
	// criterion is added to the policy.
	criterion string
	// recorded has the value of some queries after an hour; absent() stands for no value.
	recorded map[string]float64
}

func observed(key, outcome string) string {
	return fmt.Sprintf("slo_aggregate_observations_total{slo_criterion_key=%q,slo_criterion_outcome=%q", key, outcome)
}

const (
	metSeries      = `slo_requests_total{slo_outcome="met"`
	missedSeries   = `slo_requests_total{slo_outcome="missed"`
	finishedCount  = `slo_engine_requests_total{slo_engine_result="finished"`
	aggregateLower = `slo:aggregate_attainment:ratio_rate5m{slo_bound="lower"}`
	aggregateUpper = `slo:aggregate_attainment:ratio_rate5m{slo_bound="upper"}`
	itl            = "server.itl: {max: 50ms, attainment_target: 0.99}"
)

var (
	bothTargetsBurn = []string{"SLOAcuteBurn page 2", "SLOFastBurn page 2", "SLOSustainedBurn page 2"}
	abandoning      = map[string]string{metSeries: "0+60x60", finishedCount: "0+60x60", `slo_engine_requests_total{slo_engine_result="abandoned"`: "0+40x60"}
	scenarios       = map[string]scenario{
		"all is well": {target: 0.99, series: map[string]string{metSeries: "0+999x120", missedSeries: "0+1x120"}, firing: map[string][]string{"2h": nil}},
		"tracing is on and nothing arrives": {
			target: 0.99, series: map[string]string{`otelcol_processor_slo_items_total{result="judged"`: "0+0x60"},
			firing: map[string][]string{"30m": {"SLONoData ticket"}},
		},
		"an outage at a target of 0.9": {
			target: 0.9, series: map[string]string{metSeries: "0+100x300 30000+0x60", missedSeries: "0+0x300 0+100x60"},
			firing: map[string][]string{"5h": nil, "5h2m": {"SLOAcuteBurn page"}, "5h55m": {"SLOAcuteBurn page", "SLOFastBurn page"}},
		},
		"one request in an hour, missed": {
			target: 0.99, series: map[string]string{metSeries: "0+0x90", missedSeries: "0+0x30 1+0x60"}, firing: map[string][]string{"35m": nil, "40m": nil},
		},
		"a target of 1 excuses no miss": {
			target: 1, series: map[string]string{metSeries: "0+60x40", missedSeries: "0+0x30 1+0x10"}, firing: map[string][]string{"30m": nil, "34m": {"SLOFastBurn page"}},
		},
		"one miss among a few": {
			target: 0.999, series: map[string]string{metSeries: "0+0.5x90", missedSeries: "0+0x60 1+0x30"}, firing: map[string][]string{"64m": nil},
		},
		"a fast burn and a recovery": {
			target: 0.99, flags: []string{"--no-acute"}, series: map[string]string{metSeries: "0+100x360 36000+50x24 37200+100x30", missedSeries: "0+0x360 0+50x24 1200+0x30"},
			firing: map[string][]string{"6h5m": nil, "6h24m": {"SLOFastBurn page"}, "6h33m": nil},
		},
		"unknowns are lost evidence, and no burn": {
			target: 0.99, series: map[string]string{missedSeries: "0+0x60", `slo_requests_total{slo_outcome="unknown"`: "0+100x60"},
			firing: map[string][]string{"30m": {"SLOEvidenceUnknown ticket"}},
		},
		"a criterion's own target": {
			target: 0.5, series: map[string]string{
				metSeries: "0+90x60", missedSeries: "0+10x60",
				offeredFor("server.ttft", "met"): "0+90x60", offeredFor("server.ttft", "missed"): "0+10x60",
			}, firing: map[string][]string{"20m": {"SLOFastBurn page", "SLOSustainedBurn page"}},
		},
		"engines serve, but spans are lost": {
			target: 0.99, series: map[string]string{metSeries: "0+50x60", finishedCount: "0+100x60"}, firing: map[string][]string{"30m": {"SLOSpanCoverageLow ticket"}},
		},
		"clients give up":      {target: 0.99, series: abandoning, firing: map[string][]string{"30m": {"SLORequestsAbandoned ticket"}}},
		"and paging was asked": {target: 0.99, flags: []string{"--page-on-abandoned"}, series: abandoning, firing: map[string][]string{"30m": {"SLORequestsAbandoned page"}}},
		"no tracing, and every request fails": {
			target: 0.99, pipeline: "metrics", series: map[string]string{
				engineResult("failed"): "0+100x60", offeredAs("missed", "engine"): "0+100x60", offeredFor("server.ttft", "missed"): "0+100x60",
			},
			firing: map[string][]string{"20m": bothTargetsBurn},
		},
		"engines refuse requests": {
			target: 0.99, series: map[string]string{
				metSeries: "0+60x60", finishedCount: "0+60x60", engineResult("rejected"): "0+40x60", offeredAs("missed", "engine"): "0+40x60",
				offeredFor("server.ttft", "met"): "0+60x60", offeredFor("server.ttft", "missed"): "0+40x60",
			},
			firing: map[string][]string{"30m": append([]string{"SLORequestsRejected page"}, bothTargetsBurn...)},
		},
		"requests overflow for a while": {
			target: 0.99, series: map[string]string{metSeries: "0+60x90", metSeries + `,otel_metric_overflow="true"`: "0+0x30 5+5x10 55+0x50"},
			firing: map[string][]string{"30m": nil, "40m": {"SLOGroupsOverflow ticket"}, "70m": nil},
		},
		"engines overflow": {
			target: 0.99, pipeline: "metrics", series: map[string]string{finishedCount + `,otel_metric_overflow="true"`: "0+60x60"},
			firing: map[string][]string{"30m": {"SLOGroupsOverflow ticket"}},
		},
		"gglib's queue": {
			target: 0.99, pipeline: "metrics", series: map[string]string{`slo_engine_queue_breached{job="a"`: "0+0x30 1+0x30"},
			firing: map[string][]string{"30m": nil, "40m": {"SLOQueueBreached ticket"}},
		},
		"histograms alone": {
			target: 0.99, pipeline: "metrics", series: map[string]string{
				finishedCount: "0+100x60", offeredAs("met", "engine"): "0+90x60", offeredAs("missed", "engine"): "0+10x60",
				observed("server.e2e", "fail"): "0+10x60", observed("server.e2e", "pass"): "0+90x60",
			}, firing: map[string][]string{"20m": {"SLOSustainedBurn page"}},
			recorded: map[string]float64{aggregateUpper: 0.9, "absent(" + aggregateLower + ")": 1},
		},
		"histograms alone, and a limit inside a bucket": {
			target: 0.5, pipeline: "metrics", series: map[string]string{
				finishedCount: "0+98x60", `slo_engine_requests_total{slo_engine_result="abandoned"`: "0+2x60",
				observed("server.e2e", "pass"): "0+70x60", observed("server.e2e", "unknown"): "0+25x60", observed("server.e2e", "fail"): "0+5x60",
				observed("server.ttft", "pass"): "0+90x60", observed("server.ttft", "unknown"): "0+9x60",
			}, firing: map[string][]string{"59m": {"SLOEvidenceUnknown ticket"}},
			recorded: map[string]float64{aggregateUpper: 0.95, aggregateLower: 0.589},
		},
		"the slow gaps of one request": {
			target: 0.99, pipeline: "metrics", criterion: itl, series: map[string]string{
				finishedCount: "0+0x30 1+0x30", offeredFor("server.itl", "met"): "0+0x30 0.8+0x30", offeredFor("server.itl", "missed"): "0+0x30 0.2+0x30",
			}, firing: map[string][]string{"35m": nil, "40m": nil},
		},
		"the slow gaps of many": {
			target: 0.99, pipeline: "metrics", criterion: itl, series: map[string]string{
				finishedCount: "0+10x60", offeredFor("server.itl", "met"): "0+8x60", offeredFor("server.itl", "missed"): "0+2x60",
			}, firing: map[string][]string{"20m": {"SLOFastBurn page", "SLOSustainedBurn page"}},
		},
	}
)

func TestAlertsWithPromtool(t *testing.T) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := fixture.Write(t, "collector.yaml", fmt.Sprintf(`
processors: {slo: {policies: [{name: p, criteria: {server.e2e: 8s}}]}}
service: {pipelines: {%s: {processors: [slo]}}}`, cmp.Or(s.pipeline, "traces")))
			test := fmt.Sprintf("rule_files: [%q]\nevaluation_interval: 1m\n%stests:\n- interval: 1m\n  input_series:\n", rulesFile(t, config, s.flags...), groupOrder)
			test += policySeries(s.target, "server.e2e: 8s, server.ttft: {max: 1s, attainment_target: 0.999}, "+s.criterion, 420)
			for series, values := range s.series {
				test += fmt.Sprintf("  - {series: '%s,slo_policy_name=\"p\"}', values: %q}\n", series, values)
				if outcome, isSpans := strings.CutPrefix(series, "slo_requests_total{"); isSpans {
					test += fmt.Sprintf("  - {series: 'slo_offered_requests_total{%s,slo_seen_by=\"engine\",slo_policy_name=\"p\"}', values: %q}\n", outcome, values)
				}
			}
			test += "  promql_expr_test:\n"
			for at, alerts := range s.firing {
				var samples []string
				for _, alert := range alerts {
					words := strings.Fields(alert + " 1")
					samples = append(samples, fmt.Sprintf(`{labels: '{alertname="%s",severity="%s"}', value: %s}`, words[0], words[1], words[2]))
				}
				test += fmt.Sprintf("  - {expr: 'count by (alertname, severity) (ALERTS{alertstate=\"firing\"})', eval_time: %s, exp_samples: [%s]}\n", at, strings.Join(samples, ", "))
			}
			for query, want := range s.recorded {
				test += fmt.Sprintf("  - {expr: 'round(1000 * sum(%s))', eval_time: 1h, exp_samples: [{labels: '{}', value: %.0f}]}\n", query, 1000*want)
			}
			promtool(t, "test", "rules", fixture.Write(t, "test.yaml", test))
		})
	}
}
