package source

var _ = register(&Engine{
	Name:     "SGLang",
	prefixes: []string{"sglang:"},
	metrics: []metricName{
		{role: TTFT, name: "time_to_first_token_seconds"},
		{role: E2E, name: "e2e_request_latency_seconds"},
		{role: Queue, name: "queue_time_seconds"},
		{role: TPOT, name: "request_time_per_output_token_seconds"},
		{role: ITL, name: "inter_token_latency_seconds"},
		{role: Running, name: "num_running_reqs"},
		{role: Waiting, name: "num_queue_reqs"},
	},
})
