package sloctl

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	chatPolicy  = "--slo server.ttft:1000 --slo server.e2e:30000 --target 0.99 "
	quickPolicy = "--slo server.ttft:500 --target 0.99 "
	batchPolicy = "--slo server.e2e:120000 --target 0.99 "
)

// testdata/README.md says what happens in each. The truth is the share of the requests that met the policy.
func TestEngineFaults(t *testing.T) {
	healthy := fields{lower: 1, "abandoned": 0, "overdue": 0, "outage_seconds": 0}
	for fault, c := range map[string]struct {
		policy string
		truth  float64
		want   fields
		outage float64
		code   int
		says   string
	}{
		"pod-replaced":            {chatPolicy, 0.669, nil, 200, exitUndecided, "outage"},
		"hung-replica":            {chatPolicy, 0.770, fields{"overdue": 5}, 0, exitUndecided, "stalled (pod0)"},
		"killed-in-flight":        {chatPolicy, 0.980, fields{"killed": 17}, 0, exitUndecided, ""},
		"restart-between-scrapes": {chatPolicy, 0.936, nil, 120, exitUndecided, "outage"}, // It lasted 80 s, between scrapes that are 120 s apart.
		"starved-queue":           {quickPolicy, 241.0 / 541, fields{"overdue": 285}, 0, exitFailed, ""},
		"one-rank-stalled":        {quickPolicy, 1560.0 / 1860, fields{"overdue": 285}, 0, exitFailed, "stalled (one-rank-stalled/1)"},
		"outage-and-leavers":      {"--slo server.e2e:1000 --target 0.89 ", 0.81, fields{"abandoned": 180}, 100, exitUndecided, "outage"},

		"early-cancel":       {chatPolicy, 1, fields{"stopped": 79, "driven_away": 0}, 0, exitUndecided, "--ignore-stopped"},
		"stops-without-http": {chatPolicy, 1, fields{"abandoned": 45, lower: 863.0 / 908}, 0, exitUndecided, "45 clients left"},
		"stuck-gauges-n3":    {chatPolicy, 1, fields{"overdue": 0, "driven_away": 0}, 0, exitUndecided, "--ignore-stopped"},
		"trtllm-idle-gauge":  {quickPolicy, 1, fields{lower: 1, "overdue": 0}, 0, exitOK, ""},

		"vllm-background-responses":          {quickPolicy, 1, fields{"offered": 30, "abandoned": 0}, 0, exitOK, ""},
		"vllm-bad-request-in-stream":         {quickPolicy, 1, fields{"stopped": 20, "driven_away": 0}, 0, exitUndecided, "--ignore-stopped"},
		"vllm-bad-request-in-stream-quiet":   {quickPolicy, 1, fields{"stopped": 20, "driven_away": 0}, 0, exitUndecided, "--ignore-stopped"},
		"vllm-idle-realtime":                 {quickPolicy, 1, healthy, 0, exitOK, ""},
		"vllm-long-prefill":                  {batchPolicy, 1, healthy, 0, exitOK, ""},
		"vllm-refused-in-stream":             {quickPolicy, 196.0 / 216, fields{"offered": 216, "rejected": 20, "abandoned": 0}, 0, exitFailed, ""},
		"vllm-rust-counts-at-headers-queue":  {batchPolicy, 1, fields{"offered": 100, "abandoned": 0}, 0, exitOK, ""},
		"vllm-rust-counts-at-headers-steady": {quickPolicy, 1, fields{"offered": 943, "abandoned": 0}, 0, exitOK, ""},
		"vllm-unlisted-routes":               {quickPolicy, 308.0 / 328, fields{"abandoned": 20}, 0, exitFailed, ""},
		// Of the 90 that wait, 25 are certainly past the limit and none has met it.
		"vllm-stall-after-idle": {batchPolicy, 1.0 / 26, fields{"overdue": 25}, 170, exitFailed, "stalled"},
	} {
		t.Run(fault, func(t *testing.T) {
			engine, gate := gated(t, "eval "+c.policy+"@faults/"+fault)
			expect(t, engine, c.want)
			assert.LessOrEqual(t, engine[lower], c.truth+estimateSlack)
			assert.GreaterOrEqual(t, engine[upper], c.truth-0.001)
			assert.InDelta(t, c.outage, engine["outage_seconds"], c.outage/10)
			assert.Equal(t, c.code, gate.code, gate.stderr)
			assert.Contains(t, gate.stderr, c.says)
			if c.code == exitOK {
				assert.NotContains(t, gate.stderr, "prompts")
			}

			wantIgnoring := c.code
			if c.says == "--ignore-stopped" {
				wantIgnoring = exitOK
			}
			assert.Equal(t, wantIgnoring, sloctl(t, "", "eval --gate --ignore-stopped "+c.policy+"@faults/"+fault).code)
		})
	}
}

func TestADeadReplicaWhoseAgentRepeatsItsCounters(t *testing.T) {
	engine, gate := gated(t, "eval "+quickPolicy+"@faults/ray-dead-replica")
	assert.InDelta(t, 110, engine["outage_seconds"], 5)
	assert.Equal(t, exitUndecided, gate.code, gate.stderr)
}

// Apart from its quick cancels, early-cancel is a healthy run of the same load.
func TestAHungReplicaIsNeverTheSameAsAHealthyRun(t *testing.T) {
	for _, runs := range []string{"@faults/early-cancel @faults/hung-replica", "@faults/early-cancel/spans.jsonl.gz @faults/hung-replica"} {
		got := sloctl(t, "", "compare --gate --ignore-stopped --tolerance 0.5 "+chatPolicy+runs)
		assert.Regexp(t, "^(Do not ship|It is undecided)", got.stdout, runs)
		assert.Contains(t, []int{exitFailed, exitUndecided}, got.code, runs)
	}
}

func TestCompareAndCapacityCanIgnoreStopButtons(t *testing.T) {
	const run = " @faults/early-cancel"
	for flags, c := range map[string]struct{ lost int }{"--json ": {79}, "--json --ignore-stopped ": {0}} {
		expect(t, sloctl(t, "", "compare "+flags+chatPolicy+run+run).objects(t)[0], fields{"verdict": "same"})
		capacity := sloctl(t, "", "capacity "+flags+chatPolicy+run).objects(t)[0]
		expect(t, capacity, fields{"lost": c.lost, "requests": 809 + c.lost})
		assert.Equal(t, c.lost == 0, capacity["capacity_lower_rps"].(float64) > 0.5, flags)
	}
}

func TestSlowGapsBetweenAllTokensNeverPass(t *testing.T) {
	for _, input := range []string{"@captures/steady/scrapes", "@captures/steady/scrapes @captures/steady/spans.jsonl.gz"} {
		got := sloctl(t, "", "eval --gate --target 0.99 --slo server.e2e:30000 --slo server.itl:1 "+input)
		assert.Contains(t, []int{exitFailed, exitUndecided}, got.code, got.stderr)
	}
}
