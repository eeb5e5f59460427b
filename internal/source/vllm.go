package source

// vLLM's spans set the convention, so serverspan.go reads them as they are.
func init() {
	register(&Source{
		CountsAbandoned: true,
		prefixes:        []string{"vllm:", "ray_vllm:"},
		metrics: []metricName{
			{role: TTFT, name: "time_to_first_token_seconds"},
			{role: E2E, name: "e2e_request_latency_seconds"},
			{role: Queue, name: "request_queue_time_seconds"},
			{role: Queue, name: "time_in_queue_requests"},
			{role: TPOT, name: "request_time_per_output_token_seconds"},
			{role: ITL, name: "inter_token_latency_seconds"},
			{role: ITL, name: "time_per_output_token_seconds"}, // The old name of ITL, whatever it suggests.
			{role: Success, name: "request_success"},
			{role: Rejected, name: "admission_rejections"},
			{role: Running, name: "num_requests_running"},
			{role: Waiting, name: "num_requests_waiting"},
			{role: Swapped, name: "num_requests_swapped"},
			{role: KVUsage, name: "kv_cache_usage_perc"},
			{role: KVUsage, name: "gpu_cache_usage_perc"},
		},
	})
}
