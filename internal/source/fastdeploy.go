package source

var _ = register(&Engine{
	Name:     "FastDeploy",
	prefixes: []string{"fastdeploy:"},
	metrics: []metricName{
		{role: TTFT, name: "time_to_first_token_seconds"},
		{role: E2E, name: "e2e_request_latency_seconds"},
		{role: Queue, name: "request_queue_time_seconds"},
		{role: ITL, name: "time_per_output_token_seconds"}, // Observed for each token, not each request.
		{role: Success, name: "request_success"},
		{role: Running, name: "num_requests_running"},
		{role: Waiting, name: "num_requests_waiting"},
		{role: KVUsage, name: "gpu_cache_usage_perc"},
	},
})
