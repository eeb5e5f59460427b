package source

var _ = register(&Engine{
	Name:     "TensorRT-LLM",
	prefixes: []string{"trtllm_"},
	metrics: []metricName{
		{role: TTFT, name: "time_to_first_token_seconds"},
		{role: E2E, name: "e2e_request_latency_seconds"},
		{role: Queue, name: "request_queue_time_seconds"},
		{role: TPOT, name: "time_per_output_token_seconds"}, // For each request here, unlike elsewhere.
		{role: Success, name: "request_success"},
		{role: Errors, name: "request_error"},
	},
})
