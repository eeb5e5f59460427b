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
	assert.Equal(t, map[string]Use{"a": {Dimensions: []string{fixture.Model}, TakesRequests: true, TakesEngines: true}, "b": {Dimensions: []string{"tier"}, TakesEngines: true}}, collector.Uses)
}
