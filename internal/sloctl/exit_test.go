package sloctl

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestExitCodes(t *testing.T) {
	const gate = "eval --gate --slo server.ttft:500 --target "
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	artifact := fixture.Read(t, "made-up/artifact.jsonl")
	policy := artifact[strings.LastIndex(artifact, `{"event_type":"infer.slo"`):]
	marginal := fixture.Write(t, "p.json", `{"format":"stormlog.infer.slo","version":1,"name":"m","criteria":[{"boundary":"server","metric":"ttft","max_ms":500,"attainment_target":0.9}]}`)
	for _, c := range []struct {
		stdin, line string
		code        int
		says        string
	}{
		{flatSpans("0.1", "0.9"), gate + "0.5 -", exitOK, ""},
		{flatSpans("0.1", "0.9"), gate + "0.6 -", exitFailed, "gate failed: the target was missed"},
		{flatSpans("0.1", "NaN"), gate + "0.6 -", exitUndecided, "gate undecided: the attainment may be above or below the target"},
		{flatSpans("null"), gate + "0.6 -", exitUndecided, "server.ttft: the spans lack gen_ai.latency.time_to_first_token"},
		{"", gate + "0.1 -", exitUndecided, "there are no requests"},
		{flatSpans("0.1", "0.9"), "eval --gate - --slo-file " + marginal, exitFailed, ""},
		{"", "eval --gate --slo server.e2e:8000 --target 0.9 @captures/incident/spans.jsonl.gz", exitOK, ""},
		{"", "eval --gate --slo server.e2e:8000 --target 0.9 @captures/incident", exitUndecided, "160 clients left"},
		{"", "eval --gate --slo server.e2e:8000 --target 0.9 @captures/queue-leavers", exitFailed, ""},
		{"", "eval --gate --slo server.ttft:5000 --target 0.99 @captures/untidy", exitUndecided, "--ignore-stopped"},
		{"", "eval --gate --slo server.ttft:5000 --target 0.99 --ignore-stopped @captures/untidy", exitOK, ""},
		{"", "eval --gate --config @../examples/vllm-scrape.yaml @captures/queue-leavers", exitFailed, "policy chat"},
		{flatSpans("0.1") + `{"name":"llm_req`, gate + "1 -", exitUndecided, "standard input:2: the last line is cut off"},
		{`{"name":"s","status":{"status_code":"ERROR"},"attributes":{"gen_ai.latency.time_to_first_token":0}}`, gate + "0.5 -", exitFailed, ""},
		{"", "eval --target 0.5 --slo-file @../examples/policies/chat.slo.json -", exitOK, "keeps its own target of 0.99"},
		{"", gate + "1 " + folderOf(t, flatSpans("0.1"), "Notes:\n{\"resourceSpans\":[...]}\n"), exitUndecided, "skipped, as it looks like telemetry"},
		{"vllm:cache_config_info 1\nvllm:cache_config_info 1\n", "eval --slo server.ttft:1 -", exitOK, ""},
		{strings.Replace(artifact, `"warmup"`, `"Measured"`, 1), "eval -", exitOK, `phase "Measured" were left out`},

		{"", "", exitUsage, "give a command"},
		{"", "eval --slo server.ttft:500", exitUsage, "at least one file"},
		{flatSpans("0.1"), "eval -", exitUsage, "give a policy"},
		{"", "eval --slo server.ttft:500ms -", exitUsage, "milliseconds"},
		{"", "eval --goodput e2e:5 -", exitUsage, "e2el"},
		{"", "eval --gate --slo server.ttft:500 -", exitUsage, "needs a target"},
		{"", gate + "99 -", exitUsage, "0.99"},
		{"", gate + "1 - --html -", exitUsage, "name of a file"},
		{"", "replay -", exitUsage, "HOST:PORT"},

		{"", gate + "1 absent.jsonl", exitInput, "absent.jsonl: no such file"},
		{"", "eval --slo-file absent.json -", exitInput, "absent.json"},
		{"", "eval --config absent.yaml -", exitInput, "absent.yaml"},
		{"", gate + "1 @captures/steady/commands.txt", exitInput, "commands.txt:1: not a format"},
		{flatSpans("0.1") + "{\"name\":\n" + flatSpans("0.1"), gate + "1 -", exitInput, "standard input:2: not valid JSON"},
		{flatSpans("0.1", "Nonsense"), gate + "1 -", exitInput, "standard input:2:"},
		{flatSpans("0.1") + "\nnonsense\n", gate + "1 -", exitInput, "standard input:3:"},
		{"# TYPE a gauge\na{ 1\nb 2\n", gate + "1 -", exitInput, "standard input:2:"},
		{"vllm:num_requests_running{a=\"b c\"} 1\nvllm:num_requests_running{a=\"b d\"} 1\nvllm:num_requests_running{a=\"b c\"} 2\n", gate + "1 -", exitInput, "standard input:3:"},
		{"", gate + "1 " + folderOf(t, flatSpans("0.1"), flatSpans("0.9", "0.9")[9:]), exitInput, "1:1: the start of the file is damaged"},
		{`{"duration": 1, "completed": 3}`, "replay --endpoint " + listener.Addr().String() + " @made-up/tokenspeed.log -", exitInput, "left out: benchmark results, log records"},
		{`{"level":"info"}` + "\n" + `{"resourceLogs":[{"a":"RequestStats(status='finished')"}]}`, gate + "1 -", exitInput, "line 2 is a record"},
		{"1%\r2%\r3%\nRequestStats(status='finished'\nmore\n", gate + "1 -", exitInput, "standard input:2:"},
		{"", "rules --config " + fixture.Write(t, "c.yaml", "processors: {slo: {dimensions: [Inf], policies: [{name: p, criteria: {server.e2e: 1s}}]}}"), exitInput, "as a number"},
		{`{"duration": 1, "completed": 3}`, "eval --goodput ttft:1 -", exitInput, "--save-detailed"},
		{`{"ttfts": [1], "itls": [[]], "output_lens": ["3"]}`, "eval --goodput ttft:1 -", exitInput, "output_lens"},
		{artifact + policy, "eval -", exitInput, "standard input:19: this is a second infer.slo"},
		{strings.Replace(policy, `"name"`, `"interval":{"kind":"sliding","seconds":60},"name"`, 1), "eval -", exitInput, "sliding"},
	} {
		got := sloctl(t, c.stdin, c.line)
		assert.Equal(t, c.code, got.code, "%s: %s", c.line, got.stderr)
		assert.Contains(t, got.stderr, c.says, c.line)
	}
}
