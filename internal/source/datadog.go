package source

// Datadog's vLLM integration, as the Collector's datadog receiver delivers it.
var datadog = &Source{
	Name:             "datadog",
	modelNames:       []string{"model_name"},
	Labels:           Labels{Reason: "finished_reason", UpperBound: "upper_bound", LowerBound: "lower_bound", Ignored: []string{"datadog.metric.as_type"}},
	CountsAbandoned:  true,
	AbortIsAbandoned: true,
	Relayed:          true,
	prefixes:         []string{"vllm."},
	metrics: []metricName{
		{role: TTFT, name: "time_to_first_token.seconds"},
		{role: E2E, name: "e2e_request_latency.seconds"},
		{role: Queue, name: "request.queue_time.seconds"},
		{role: TPOT, name: "request.time_per_output_token.seconds"},
		{role: ITL, name: "inter_token_latency.seconds"},
		{role: ITL, name: "time_per_output_token.seconds"},
		{role: Success, name: "request.success.count"},
		{role: PromptTokens, name: "prompt_tokens.count"},
		{role: GeneratedTokens, name: "generation_tokens.count"},
		{role: Running, name: "num_requests.running"},
		{role: Waiting, name: "num_requests.waiting"},
		{role: Swapped, name: "num_requests.swapped"},
		{role: KVUsage, name: "kv_cache_usage_perc"},
		{role: KVUsage, name: "gpu_cache_usage_perc"},
	},
}
