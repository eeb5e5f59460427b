package scrape

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/fixture"
)

// The pages are made up from each engine's source.
func TestEachNameMeansWhatItsEngineMeansByIt(t *testing.T) {
	const criteria = "server.e2e: 1s, server.itl: 1s, server.queue: 1s, server.tpot: 1s, server.ttft: 1s"
	for name, want := range map[string]string{
		"vllm:time_per_output_token_seconds":               "server.itl 6",
		"vllm:request_time_per_output_token_seconds":       "server.tpot 6",
		"vllm:time_in_queue_requests":                      "server.queue 6",
		"ray_vllm:time_to_first_token_seconds":             "server.ttft 6",
		"vllm_e2e_request_latency_seconds":                 "server.e2e 6",
		"vllm:request_prefill_time_seconds":                "",
		"fastdeploy:time_per_output_token_seconds":         "server.itl 6",
		"fastdeploy:request_queue_time_seconds":            "server.queue 6",
		"tokenspeed:request_time_per_output_token_seconds": "",
		"tokenspeed:decode_time_per_output_token_seconds":  "server.tpot 6",
		"tokenspeed:inter_token_latency_seconds":           "server.itl 2",
		"sglang:queue_time_seconds":                        "server.queue 6",
		"sglang:request_time_per_output_token_seconds":     "server.tpot 6",
		"trtllm_time_per_output_token_seconds":             "server.tpot 6",
	} {
		c := newCounter(t, criteria).read(fixture.Scrapes(t, buckets(name, "1", 0, 0), buckets(name, "1", 6, 6))...)
		var got []string
		for i, criterion := range c.sum.Columns.Policy.Criteria {
			if passed := c.observed(i)[0]; passed > 0 {
				got = append(got, fmt.Sprint(criterion.Key, " ", passed))
			}
		}
		assert.Equal(t, want, strings.Join(got, ", "), name)
	}
}

func TestEachEngineTellsFailuresInItsOwnWay(t *testing.T) {
	for page, want := range map[string]results{
		"tokenspeed:num_requests_total 9\ntokenspeed:request_success_total 7\n":                                                               {7, 2},
		"trtllm_request_success{finished_reason=\"stop\"} 5\ntrtllm_request_success{finished_reason=\"timeout\"} 7\ntrtllm_request_error 9\n": {5, 16},
		"fastdeploy:request_success_total 7\n": {7},
	} {
		before := strings.NewReplacer(" 5", " 0", " 7", " 0", " 9", " 0").Replace(page)
		assert.Equal(t, want, newCounter(t, "server.ttft: 1s").read(fixture.Scrapes(t, before, page)...).results(), page)
	}
}
