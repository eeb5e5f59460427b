package source

var _ = register(&Engine{
	Name:                  "TokenSpeed",
	SuccessExcludesAborts: true,
	prefixes:              []string{"tokenspeed:"},
	// Its request_time_per_output_token_seconds is e2e / tokens, which is not TPOT.
	metrics: []metricName{
		{role: TTFT, name: "time_to_first_token_seconds"},
		{role: E2E, name: "e2e_request_latency_seconds"},
		{role: Queue, name: "request_queue_time_seconds"},
		{role: TPOT, name: "decode_time_per_output_token_seconds"},
		{role: ITL, name: "inter_token_latency_seconds", repeats: 3},
		{role: Success, name: "request_success"},
		{role: Ended, name: "num_requests"},
		{role: Running, name: "num_requests_running"},
		{role: Waiting, name: "num_requests_waiting"},
		{role: KVUsage, name: "kv_cache_usage_perc"},
	},
})
