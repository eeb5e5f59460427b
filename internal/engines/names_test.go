package engines

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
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
		"trtllm_request_success{finished_reason=\"stop\"} 5\ntrtllm_request_success{finished_reason=\"timeout\"} 7\ntrtllm_request_error 9\n": {5, 7, 0, 9},
		"fastdeploy:request_success_total 7\n": {7},
	} {
		before := strings.NewReplacer(" 5", " 0", " 7", " 0", " 9", " 0").Replace(page)
		assert.Equal(t, want, newCounter(t, "server.ttft: 1s").read(fixture.Scrapes(t, before, page)...).results(), page)
	}
}

func TestCountersThatAppearWithTheirFirstUse(t *testing.T) {
	const served = "trtllm_request_success_total{finished_reason=\"stop\"} 5\n"
	ended := func(count int) string { return buckets("tokenspeed:e2e_request_latency_seconds", "1", count, count) }
	const succeeded, idle = "tokenspeed:request_success_total 100\n", "tokenspeed:num_requests_running 0\n"
	for name, c := range map[string]struct {
		pages []string
		want  results
	}{
		"an HTTP code":                     {[]string{served, served, served + "trtllm_request_error_total{http_code=\"500\"} 50\n"}, results{0, 0, 0, 50}},
		"the first success":                {[]string{ended(1), ended(1), ended(103) + succeeded}, results{100, 2}},
		"one that may only have been late": {[]string{ended(1), ended(101) + succeeded, ended(103) + succeeded}, results{100, 2}},
		"one that had been filtered out":   {[]string{ended(90), ended(90), ended(100) + succeeded}, results{10}},
		"aborts before any success":        {[]string{idle, idle, "tokenspeed:num_requests_total{finish_reason=\"abort:transfer_failed\"} 20\n"}, results{0, 20}},
	} {
		assert.Equal(t, c.want, newCounter(t, "server.ttft: 1s").read(fixture.Scrapes(t, c.pages...)...).results(), name)
	}
}

func TestAStartTimeThatMovesPastTheLastPointIsARestart(t *testing.T) {
	// The two points are 5 s apart, and differ by 20. Each began its age before its own time.
	for name, c := range map[string]struct {
		count    int
		ages     [2]time.Duration
		finished float64
	}{
		"a restart":                        {10, [2]time.Duration{time.Hour, 2 * time.Second}, 30},
		"the same start":                   {10, [2]time.Duration{time.Hour, time.Hour + 5*time.Second}, 20},
		"a start before the last point":    {10, [2]time.Duration{time.Hour, time.Minute}, 20},
		"a sender's first look":            {10, [2]time.Duration{time.Hour, 0}, 20},
		"a sender known for that":          {10, [2]time.Duration{0, 2 * time.Second}, 20},
		"too many requests for that short": {100_000, [2]time.Duration{time.Hour, 2 * time.Second}, 20},
	} {
		scrapes := fixture.Scrapes(t, vllm(c.count, c.count, 0, 0), vllm(c.count+20, c.count+20, 0, 0))
		for i, age := range c.ages {
			walk.Points(scrapes[i], func(p walk.Point) { p.SetStartTimestamp(p.Timestamp() - pcommon.Timestamp(age)) })
		}
		assert.Equal(t, results{c.finished}, newCounter(t, "server.ttft: 1s").read(scrapes...).results(), name)
	}
}
