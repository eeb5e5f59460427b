package sloctl

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestTraceStoresGiveTheSameSpans(t *testing.T) {
	for _, name := range []string{"", "jaeger-ui.json", "jaeger-v3.json", "protojson-base64-ids.json", "tempo-batches.json", "tempo-v2.json"} {
		t.Run(name, func(t *testing.T) { // The whole folder has each span five times, under the same ids.
			got := sloctl(t, "", "eval --json --slo server.ttft:500 @faults/span-files/"+name).objects(t)
			expect(t, got[0], fields{"met": 1, "missed": 1, "unknown": 0, "interval/seconds": 2})
		})
	}
}

func TestBenchmarkTools(t *testing.T) {
	const aiperf, llmperf, guidellm, sglang = "other-benchmarks/aiperf.jsonl", "other-benchmarks/llmperf.json", "other-benchmarks/guidellm.json", "sglang-bench/details.jsonl"
	for _, c := range []struct {
		name, file, old, replacement, limit string
		met, missed, unknown                int
	}{
		{"AIPerf", aiperf, "", "", "ttft:500", 1, 2, 0},
		{"AIPerf's own token count", aiperf, "", "", "tpot:50", 0, 1, 2},
		{"AIPerf with usage", aiperf, "output_sequence_length", "usage_completion_tokens", "tpot:50", 1, 2, 0},
		{"AIPerf in another unit", aiperf, `700.0, "unit": "ms"`, `700.0, "unit": "us"`, "ttft:500", 2, 1, 0},
		{"AIPerf cancelled", aiperf, `"was_cancelled": false`, `"was_cancelled": true`, "ttft:500", 0, 3, 0},
		{"AIPerf warm-up", aiperf, `2000000000, "benchmark_phase": "profiling"`, `2000000000, "benchmark_phase": "warmup"`, "ttft:500", 1, 1, 0},
		{"LLMPerf", llmperf, "", "", "ttft:500", 1, 2, 0},
		{"LLMPerf's own token count", llmperf, "", "", "tpot:500", 0, 1, 2},
		{"LLMPerf unstreamed", llmperf, `"ttft_s": 0.2`, `"ttft_s": 0`, "ttft:500", 0, 2, 1},
		{"GuideLLM", guidellm, "", "", "ttft:500", 1, 2, 1},
		{"GuideLLM's latency", guidellm, "", "", "e2el:900", 0, 3, 1},
		{"GuideLLM's count of chunks", guidellm, "", "", "tpot:90", 1, 1, 2},
		{"SGLang", sglang, "", "", "ttft:500", 1, 2, 0},
		{"SGLang with the server's count", sglang, "", "", "tpot:50", 2, 1, 0},
		{"SGLang with the requested length", sglang, `"sglang"`, `"sglang-oai"`, "tpot:50", 0, 1, 2},
		{"SGLang with no text", sglang, "[0.2,", "[0.0,", "ttft:500", 0, 2, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			input := strings.ReplaceAll(fixture.Read(t, "faults", c.file), c.old, c.replacement)
			got := sloctl(t, input, "eval --json --goodput "+c.limit+" -").objects(t)
			expect(t, got[0], fields{"met": c.met, "missed": c.missed, "unknown": c.unknown})
		})
	}
	for file, seconds := range map[string][]int{aiperf: {3}, guidellm: {4}, sglang: {2, 2}} {
		runs := sloctl(t, "", "eval --json --goodput ttft:500 @faults/"+file).objects(t)
		require.Len(t, runs, len(seconds), file)
		for i, run := range runs {
			expect(t, run, fields{"interval/seconds": seconds[i]})
		}
	}
}

func TestASummaryNamesItsToolAndTheFix(t *testing.T) {
	sampled := strings.Replace(fixture.Read(t, "faults/other-benchmarks/guidellm.json"), `"successful": 2`, `"successful": 90`, 1)
	for _, c := range []struct {
		summary, fix string
		gate         int
	}{
		{fixture.Read(t, "faults/sglang-bench/summary.jsonl"), "bench_serving with --output-details", 0},
		{`{"aiperf_version": "0.3.0", "request_latency": {"avg": 1}}`, "AIPerf writes with --export-level records", 0},
		{`{"results_num_requests_started": 3}`, "_individual_responses.json file that LLMPerf", 0},
		{sampled, "only 4 of its 92 requests: run GuideLLM without --sample-requests", exitUndecided},
	} {
		const line = "eval --goodput ttft:500 --target 0.3 --gate "
		got := sloctl(t, c.summary, line+"-")
		assert.Equal(t, exitInput, got.code)
		assert.Contains(t, got.stderr, c.fix)

		folder := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(folder, "summary.json"), []byte(c.summary), 0o600))
		got = sloctl(t, "", line+folder+" @faults/other-benchmarks/aiperf.jsonl")
		assert.Equal(t, c.gate, got.code, c.fix)
		assert.Contains(t, got.stderr, c.fix)
	}
}

func TestResultsOnOneLineStaySeparateRuns(t *testing.T) {
	oneLine := strings.ReplaceAll(fixture.Read(t, "faults/sglang-bench/details.jsonl"), "\n", "\r")
	assert.Len(t, sloctl(t, oneLine, "eval --json --goodput ttft:500 -").objects(t), 2)
}

func TestABenchmarksNumbersInQuotesAreRefused(t *testing.T) {
	for file, number := range map[string]string{"llmperf.json": "11", "aiperf.jsonl": "1000.0"} {
		got := sloctl(t, strings.ReplaceAll(fixture.Read(t, "faults/other-benchmarks", file), number, `"`+number+`"`), "eval --goodput ttft:500 -")
		assert.Equal(t, exitInput, got.code, file)
		assert.Contains(t, got.stderr, "needs a number in")
	}
}
