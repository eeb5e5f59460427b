package source

import (
	"cmp"
	"regexp"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// vLLM's spans set the convention, so serverspan.go reads them as they are.
var vllm = &Source{
	Name:               "vllm",
	shareID:            shareVLLMID,
	modelNames:         []string{"model_name"},
	Labels:             Labels{Reason: "finished_reason", Variants: []string{"reason"}, owns: isNotRouters},
	CountsAbandoned:    true,
	BehindHTTPCounters: true,
	AbortIsAbandoned:   true,
	prefixes:           []string{"vllm:", "ray_vllm:"},
	metrics: []metricName{
		{role: TTFT, name: "time_to_first_token_seconds"},
		{role: E2E, name: "e2e_request_latency_seconds"},
		{role: Queue, name: "request_queue_time_seconds"},
		{role: Queue, name: "time_in_queue_requests"},
		{role: TPOT, name: "request_time_per_output_token_seconds"},
		{role: ITL, name: "inter_token_latency_seconds"},
		{role: ITL, name: "time_per_output_token_seconds"}, // The old name of ITL, whatever it suggests.
		{role: Calls, name: "request_params_n"},
		{role: Success, name: "request_success"},
		{role: Rejected, name: "admission_rejections"},
		{role: PromptTokens, name: "prompt_tokens"},
		{role: GeneratedTokens, name: "generation_tokens"},
		{role: Preemptions, name: "num_preemptions"},
		{role: Running, name: "num_requests_running"},
		{role: Waiting, name: "num_requests_waiting"},
		{role: Deferred, name: "num_requests_waiting_by_reason", roleOf: onlyDeferred},
		{role: Swapped, name: "num_requests_swapped"},
		{role: KVUsage, name: "kv_cache_usage_perc"},
		{role: KVUsage, name: "gpu_cache_usage_perc"},
	},
}

func onlyDeferred(labels pcommon.Map) (Role, bool) {
	return Deferred, textOf(labels, "reason") == "deferred"
}

// The router of vLLM's production stack repeats each engine's load under the engine's names, by server and with no model.
func isNotRouters(_ string, labels pcommon.Map) bool {
	return textOf(labels, "server") == "" || textOf(labels, "model_name") != ""
}

// vLLM builds a request's id around the client's X-Request-Id, or around a random one that the response repeats.
var idPrefix = regexp.MustCompile(`^(?:\d+_)?(chatcmpl|cmpl|embd|classify|pooling|score|generate-tokens)-`)

// cutNumber removes a last number and the mark before it.
func cutNumber(id, mark string) (before string, found bool) {
	rest := strings.TrimRight(id, "0123456789")
	before, found = strings.CutSuffix(rest, mark)
	if found && rest != id {
		return before, true
	}
	return id, false
}

func shareVLLMID(id string, ofResponse bool) (shared, otherwise string) {
	prefix := idPrefix.FindStringSubmatch(id)
	if prefix == nil {
		return "", ""
	}
	shared = strings.TrimPrefix(id, prefix[0])
	if ofResponse {
		return shared, ""
	}
	// Sequences of one request differ by the last number, and its prompts or inputs by the one before.
	shared, isSample := cutNumber(shared, "_parallel_sample_")
	if !isSample {
		shared, _ = cutNumber(shared, "-beam-")
	}
	withoutPrompt, _ := cutNumber(shared, "-")
	withoutInput, hasInput := cutNumber(shared, "_")
	switch {
	case prefix[1] == "generate-tokens":
		return shared, id
	case prefix[1] != "chatcmpl":
		return cmp.Or(withoutPrompt, shared), id
	case hasInput && withoutInput != "": // The number may as well be the client's own.
		return shared, withoutInput
	default:
		return shared, id
	}
}
