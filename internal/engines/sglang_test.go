package engines

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// sglangPage has the finished requests, of which the fast ones had a first token within a second.
func sglangPage(fast, finished, aborted int) string {
	return buckets("sglang:time_to_first_token_seconds", "1", fast, finished) + buckets("sglang:e2e_request_latency_seconds", "1", finished, finished) +
		fmt.Sprintf("sglang:num_aborted_requests_total %d\n", aborted)
}

func TestTheBoundsHoldWhicheverAbortsWereAmongTheFinished(t *testing.T) {
	for _, c := range [][3]int{{60, 60, 40}, {50, 60, 5}, {10, 60, 40}, {30, 30, 90}, {0, 0, 9}, {60, 60, 0}} {
		fast, finished, aborted := c[0], c[1], c[2]
		first, last := sglangPage(0, 0, 0), sglangPage(fast, finished, aborted)
		byPriority := strings.NewReplacer("{le=", `{priority="5",le=`, "_count ", `_count{priority="5"} `).Replace
		for name, pages := range map[string][]string{
			"in one step":        {first, last},
			"in two":             {first, sglangPage(fast/2, finished/2, aborted/3), last},
			"the aborts first":   {first, sglangPage(0, 0, aborted), last},
			"under other labels": {byPriority(first), byPriority(last)},
		} {
			counted := newCounter(t, "server.ttft: 1s").each(fixture.Scrapes(t, pages...)...)
			assert.Equal(t, results{float64(finished), float64(aborted)}, counted.results(), name, c)
			bounds, found := assess.Evidence{Figures: tally.Figures{Requests: tally.NewRequests(counted.sum.Columns.Policy), Engines: &counted.sum}}.HistogramAttainment()
			require.True(t, found, name, c)
			for among := range min(finished, aborted) + 1 {
				offered := float64(finished + aborted - among)
				assert.LessOrEqual(t, bounds.Lower, float64(max(0, fast-among))/offered+1e-9, name, c, among)
				assert.GreaterOrEqual(t, bounds.Upper, float64(min(fast, finished-among))/offered-1e-9, name, c, among)
			}
		}
	}
}

func TestAbortsCastNoDoubtOnLaterScrapes(t *testing.T) {
	pages := []string{sglangPage(0, 0, 0), sglangPage(0, 0, 500), sglangPage(10, 10, 500), sglangPage(110, 110, 500)}
	assert.Equal(t, observed{100, 10}, newCounter(t, "server.ttft: 1s").each(fixture.Scrapes(t, pages...)...).observed(0))
}

func TestPrioritiesDoNotDoubleTheLoad(t *testing.T) {
	var page string
	for _, name := range []string{"sglang:num_running_reqs", "sglang:num_queue_reqs"} {
		page += fmt.Sprintf("%s{priority=\"\"} 5\n%[1]s{priority=\"0\"} 2\n%[1]s{priority=\"-1\"} 3\n", name)
	}
	loads := newCounter(t, "server.ttft: 1s").read(fixture.Scrapes(t, page+"sglang:token_usage{priority=\"\"} 0.25\n")...).Loads(time.Now(), 10)
	require.Len(t, loads, 1)
	require.NotNil(t, loads[0].KVUsage)
	assert.Equal(t, []float64{5, 5, 0.25}, []float64{*loads[0].Running, *loads[0].Waiting, *loads[0].KVUsage})
}

func TestSGLangsOlderNameForITL(t *testing.T) {
	const name = "sglang:time_per_output_token_seconds"
	c := newCounter(t, "server.itl: 1s, server.tpot: 1s").read(fixture.Scrapes(t, buckets(name, "1", 0, 0), buckets(name, "1", 6, 7))...)
	assert.Equal(t, []observed{{6, 0, 1}, {}}, []observed{c.observed(0), c.observed(1)})
}

func TestFastDeployCountsTokensAsTheyCome(t *testing.T) {
	var pages []string
	for i := range 12 {
		pages = append(pages, fmt.Sprintf("fastdeploy:num_requests_running 2\nfastdeploy:generation_tokens_total 7\nfastdeploy:gpu_cache_usage_perc 0.%d\n", 50-i))
	}
	assert.Positive(t, newCounter(t, "server.ttft: 1s").each(fixture.Scrapes(t, pages...)...).outage, "a cache that only empties while no token comes is a stall")
}
