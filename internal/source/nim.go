package source

import "go.opentelemetry.io/collector/pdata/pcommon"

// NVIDIA NIM has vLLM's older names with no prefix, which any program might use. So a scrape must show that it is NIM's.
var nim = &Source{
	Name:                "nim",
	AbortsMayBeFinished: true,
	Labels: Labels{
		Reason: "finished_reason",
		signs:  []string{"num_request_max", "request_finish_total", "request_finish"},
		owns:   func(_ string, labels pcommon.Map) bool { return textOf(labels, "model_name") != "" },
	},
	metrics: []metricName{
		{role: TTFT, name: "time_to_first_token_seconds"},
		{role: E2E, name: "e2e_request_latency_seconds"},
		{role: ITL, name: "time_per_output_token_seconds"}, // One for each gap, unlike TensorRT-LLM's.
		{role: Success, name: "request_success"},
		{role: Aborted, name: "request_failure"},
		{role: PromptTokens, name: "prompt_tokens"},
		{role: GeneratedTokens, name: "generation_tokens"},
		{role: Running, name: "num_requests_running"},
		{role: Waiting, name: "num_requests_waiting"},
		{role: KVUsage, name: "gpu_cache_usage_perc"},
	},
}
