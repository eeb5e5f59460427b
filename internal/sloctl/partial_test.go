package sloctl

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBenchmarkRequestsWithNoTimelyTokenMiss(t *testing.T) {
	for file, want := range map[string]string{
		"bench-no-first-token/vllm.json.gz":        "6/10",
		"bench-no-first-token/sglang.jsonl.gz":     "6/10",
		"guidellm-cut-off-slow/benchmarks.json.gz": "4/10",
	} {
		got := sloctl(t, "", "eval --goodput ttft:500 --target 0.9 --gate @faults/"+file)
		assert.Equal(t, 1, got.code, file)
		assert.Contains(t, got.stdout, want, file)
	}
}

func TestARequestThatWasCutOffWithinItsLimitsIsUnknown(t *testing.T) {
	for _, limit := range []string{"ttft:30000", "tpot:200", "e2e:3000+10/out"} {
		assert.Equal(t, 3, sloctl(t, "", "eval --target 0.9 --gate @faults/guidellm-cut-off-slow --slo "+limit).code, limit)
	}
}

func TestEachComponentReadsByItsOwnSources(t *testing.T) {
	const files = " --config @faults/second-components-sources/two.yaml @faults/second-components-sources/spans.jsonl.gz"
	assert.Equal(t, 1, sloctl(t, "", "eval --gate"+files).code)
	requests := sloctl(t, "", "eval --per-request"+files).objects(t)
	require.Len(t, requests, 1, "the component that does not declare the source counts nothing")
	expect(t, requests[0], fields{"outcome": "missed"})
}
