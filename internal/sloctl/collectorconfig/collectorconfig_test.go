package collectorconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestMatchValuesFromTheEnvironmentKeepTheirText(t *testing.T) {
	t.Setenv("SHARD", "007")
	t.Setenv("VERSION", "1.10")
	collector, err := Read(t.Context(), fixture.Write(t, "c.yaml",
		`processors: {slo: {policies: [{name: a, criteria: {server.ttft: 1s}, match: {a: "${env:SHARD}", b: [x, "${env:VERSION}"]}}]}}`))
	require.NoError(t, err)
	assert.EqualValues(t, map[string][]string{"a": {"007"}, "b": {"x", "1.10"}}, collector.Policies[0].Match)
}

func TestEachPolicyIsUsedAsItsOwnComponentSays(t *testing.T) {
	collector, err := Read(t.Context(), fixture.Write(t, "c.yaml", `
processors:
  slo: {policies: [{name: a, criteria: {server.ttft: 1s}}]}
  slo/b: {dimensions: [tier], policies: [{name: b, criteria: {server.ttft: 1s}}]}
  slo/unused: {policies: [{name: c, criteria: {server.ttft: 1s}}]}
service: {pipelines: {traces: {processors: [slo]}, metrics/x: {processors: [slo, slo/b]}}}`))
	require.NoError(t, err)
	assert.Equal(t, map[string]Use{"a": {Dimensions: []string{fixture.Model}, TakesRequests: true, TakesEngines: true, EmitsMetrics: true}, "b": {Dimensions: []string{"tier"}, TakesEngines: true, EmitsMetrics: true}}, collector.Uses)
}

func TestLaterFilesWinAndOtherComponentsNeedNoSecret(t *testing.T) {
	base := fixture.Write(t, "base.yaml", `
processors: {slo: {dimensions: [a], policies: [{name: p, criteria: {server.ttft: 1s}}]}}
exporters: {otlp: {headers: {key: "${file:/no/such/secret}", token: "${vault:token}", user: "${env:NO_SUCH_VARIABLE}"}}}`)
	collector, err := Read(t.Context(), base, fixture.Write(t, "site.yaml", "processors: {slo: {dimensions: [b]}}"))
	require.NoError(t, err)
	assert.Equal(t, []string{"b"}, collector.Uses["p"].Dimensions)
}
