//go:build kubernetes

package kubernetes

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promrules"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

type resource struct {
	Data map[string]string
	Spec struct{ Groups []promrules.Group }
}

func render(t *testing.T, template string, values ...string) (r resource) {
	text, err := run(t, "helm", append([]string{"template", chart, "--show-only", "templates/" + template}, valueFlags(t, append([]string{required}, values...)...)...)...)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal([]byte(text), &r))
	return r
}

func renderConfig(t *testing.T, values ...string) string {
	return render(t, "configmap.yaml", values...).Data["config.yaml"]
}

func TestRulesAreThoseOfSloctl(t *testing.T) {
	const (
		traced = "{engines: {traced: true}, prometheus: {rules: {enabled: true}}}"
		// sloctl takes a Collector with a traces pipeline for one whose engines all send spans.
		untraced = "{engines: {traced: false}, config: {service: {pipelines: {traces: {processors: [batch]}}}}}"
	)
	for values, flags := range map[string][]string{
		"{}":                          nil,
		untraced:                      nil,
		"slo: {dimensions: []}":       nil,
		"slo: {ignore_stopped: true}": nil,
		"slo: {dimensions: [tier, service.name, llm-d.ai/role, gen_ai.request.model]}": nil,
		"prometheus: {rules: {minRequests: 200, pageOnAbandoned: true}}":               {"--min-requests", "200", "--page-on-abandoned"},
		`prometheus: {rules: {noAcute: true, runbookURL: 'https://wiki/a?b=1&c="d"'}}`: {"--no-acute", "--runbook-url", `https://wiki/a?b=1&c="d"`},
	} {
		config := fixture.Write(t, "config.yaml", renderConfig(t, traced, values))
		var want resource
		require.NoError(t, yaml.Unmarshal([]byte(collectortest.Sloctl(t, append([]string{"rules", "--prometheus-rule", "--config", config}, flags...)...)), &want))
		require.NotEmpty(t, want.Spec.Groups)
		for i, group := range want.Spec.Groups {
			if group.Interval == "" {
				want.Spec.Groups[i].Interval = "15s"
			}
		}
		assert.Equal(t, want.Spec.Groups, render(t, "prometheusrule.yaml", traced, values).Spec.Groups, values)
	}
}

func TestSeveralCollectorsCountByOneKindOfEvidence(t *testing.T) {
	assert.NotContains(t, renderConfig(t), "evidence:")
	assert.Contains(t, renderConfig(t, "engines: {traced: true}"), "evidence: spans")
	assert.Contains(t, renderConfig(t, "replicas: 2"), "evidence: histograms")
	assert.Contains(t, renderConfig(t, "{replicas: 2, engines: {traced: true}}"), "evidence: spans")
}

func TestOptionalValuesGiveAValidConfiguration(t *testing.T) {
	for values, want := range map[string]string{
		"backend: {endpoint: 'https://backend', protocol: http, signals: [metrics], settings: {headers: {key: secret}}}": "otlp_http",
		"engines: {selector: 'app in (vllm, sglang), !canary', attributes: {role: null, tier: example.com/tier}}":        "__meta_kubernetes_pod_label_example_com_tier",
		"slo: {prefill: {stage: first}, dedupe: {max_spans: 3000000}}":                                                   "max_spans: 3000000",
		"config: {service: {telemetry: {logs: {encoding: json}}}}":                                                       "encoding: json",
	} {
		config := renderConfig(t, values)
		assert.Contains(t, config, want)
		_, err := run(t, fixture.Path(t, "dist/otelcol-slo"), "validate", "--config", fixture.Write(t, "config.yaml", config))
		assert.NoError(t, err, values)
	}
}

func TestTheSchemaNamesAWrongValue(t *testing.T) {
	for values, want := range map[string]string{
		"policies: []":                 "policies",
		"engines: {selector: ''}":      "selector",
		"engines: {port: '8000'}":      "port",
		"replica: 2":                   "replica",
		"slo: {dimensions: ['a) or']}": "dimensions",
	} {
		_, err := run(t, "helm", append([]string{"template", chart}, valueFlags(t, required, values)...)...)
		require.ErrorContains(t, err, "schema", values)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheDashboardArrivesWhole(t *testing.T) {
	want, err := os.ReadFile(fixture.Path(t, "deploy/grafana/dashboard.json"))
	require.NoError(t, err)
	assert.JSONEq(t, string(want), render(t, "dashboard.yaml").Data["otelcol-slo.json"])
}
