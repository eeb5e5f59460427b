package engines

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const (
	failed  = "# TYPE up gauge\nup 0\n"
	removed = "# TYPE up gauge\nup NaN\n"
)

// follow scrapes each target's pages five seconds apart, and returns the health after each round as a letter
// for each engine: serving, sTalled or down. An empty page is no scrape.
func follow(t *testing.T, c *counter, targets ...[]string) (rounds []string) {
	f := &fleet{counter: c, t: t, now: began, interval: 5 * time.Second}
	for round := range targets[0] {
		f.scrape(column(targets, round)...)
		letters := ""
		for _, load := range c.Loads(f.now, 9) {
			for health, count := range load.Engines {
				letters += strings.Repeat("sTd"[health:health+1], int(count))
			}
		}
		rounds = append(rounds, cmp.Or(letters, "-"))
	}
	c.Drain(f.now)
	return rounds
}

// working is the pages of an engine that holds three requests and finishes one for each.
func working(from, count int) (pages []string) {
	for i := from; i < from+count; i++ {
		pages = append(pages, served(i, 0, load{firstTokens: i + 3, finished: i, tokens: 10 * i, running: 3}))
	}
	return pages
}

func times(count int, page string) []string { return slices.Repeat([]string{page}, count) }

func TestHealthAndOutage(t *testing.T) {
	frozen := working(12, 1)[0]
	stuck := func(ok int) string {
		return served(ok, 0, load{firstTokens: 15, finished: 12, tokens: 125, running: 3})
	}
	sglang := func(tokens int) string {
		return fmt.Sprintf("sglang:num_running_reqs{tp_rank=\"0\"} 2\nsglang:generation_tokens_total %d\n", tokens)
	}
	pooling := func(tokens int) string {
		return fmt.Sprintf("vllm:num_requests_running 2\nvllm:generation_tokens_total 0\nvllm:prompt_tokens_total %d\n", tokens)
	}
	for name, c := range map[string]struct {
		targets [][]string
		health  string
		outage  float64
	}{
		"idle":                 {[][]string{times(10, served(9, 0, done(9)))}, "ssssssssss", 0},
		"a pooling model":      {[][]string{series(10, pooling)}, "ssssssssss", 0},
		"a pause":              {[][]string{slices.Concat(working(10, 3), times(5, frozen), working(13, 1))}, "sssssssss", 0},
		"a stall":              {[][]string{slices.Concat(working(10, 3), times(7, frozen), working(13, 1))}, "ssssssssTTs", 40},
		"a stall that goes on": {[][]string{slices.Concat(working(10, 3), times(7, frozen))}, "ssssssssTT", 35},
		"stuck gauges":         {[][]string{slices.Concat(working(10, 3), times(9, stuck(15)))}, "ssssssssssss", 0},
		"stuck gauges, then clients keep leaving with no token": {
			[][]string{slices.Concat(working(10, 3), times(3, stuck(15)), series(8, func(i int) string { return waited(4+4*i, stuck(19+4*i)) }))}, "ssssssssssssTT", 35,
		},
		"one wave of them is no stall": {
			[][]string{slices.Concat(working(10, 3), times(3, stuck(15)), times(8, waited(4, stuck(19))))}, "ssssssssssssss", 0,
		},
		"stuck gauges after a call with two choices": {
			[][]string{append([]string{served(9, 0, done(9)), served(10, 0, done(10))}, times(9, served(11, 0, load{firstTokens: 12, finished: 10, tokens: 99, running: 2}))...)}, "sssssssssss", 0,
		},
		"stuck gauges after aborts": {
			[][]string{append([]string{done(9).String()}, times(9, load{firstTokens: 12, finished: 9, aborted: 3, tokens: 99, running: 3}.String())...)}, "ssssssssss", 0,
		},
		"a stall just after as many stop buttons as it shows cannot be told from stuck gauges": {
			[][]string{slices.Concat(working(10, 3), times(8, served(16, 0, load{firstTokens: 19, finished: 13, tokens: 130, running: 3})))}, "sssssssssss", 0,
		},
		"down, with a gap in the scrapes": {
			[][]string{slices.Concat(working(10, 2), times(2, failed), times(13, ""), times(1, failed))}, "ssddddddddddd----d", 80,
		},
		"load and tokens under other labels, with a gauge that lingers": {[][]string{slices.Concat(series(8, sglang), times(16, sglang(7)))}, strings.Repeat("s", 16) + "TTTTTTTT", 80},
		"no token counters":                 {[][]string{times(9, vllm(5, 3, 2, 0))}, "sssssssss", 0},
		"one failed scrape":                 {[][]string{slices.Concat(working(10, 3), times(1, failed), working(14, 1))}, "sssds", 0},
		"a crash":                           {[][]string{slices.Concat(working(10, 3), times(4, failed), working(1, 2))}, "sssddddss", 25},
		"a quick restart":                   {[][]string{slices.Concat(working(10, 3), times(1, failed), working(1, 2))}, "sssdss", 10},
		"a target that never was an engine": {[][]string{times(3, failed)}, "---", 0},
		"a target that is removed":          {[][]string{slices.Concat(working(10, 2), []string{failed, removed, ""})}, "ssd--", 15}, // It had a request, so it was not scaled to zero.
		"a target that goes silent":         {[][]string{slices.Concat(working(10, 2), times(13, ""))}, "sssssssssss----", 0},
		"a rolling restart": {[][]string{
			slices.Concat(working(10, 2), times(2, failed), working(1, 4)), slices.Concat(working(10, 5), times(2, failed), working(1, 1)),
		}, "sssssdsdsssdsdss", 0},
		"two that are out together for a while": {[][]string{
			slices.Concat(working(10, 2), times(3, failed), working(1, 3)), slices.Concat(working(10, 4), times(3, failed), working(1, 1)),
		}, "sssssdsdddsdsdss", 10},
		"a scale-down": {[][]string{working(10, 6), slices.Concat(working(10, 2), []string{failed, failed, removed, ""})}, "sssssdsdss", 0},
	} {
		got := newCounter(t, "server.ttft: 1s")
		assert.Equal(t, c.health, strings.Join(follow(t, got, c.targets...), ""), name)
		assert.Equal(t, c.outage, got.outage, name)
		assert.Equal(t, c.outage, got.sum.OutageSeconds(), name)
	}
}

func TestHealthOfRecordedRuns(t *testing.T) {
	for run, outage := range map[string]float64{"stall": 120, "idle-after-stops": 0, "queue-leavers": 0, "timeouts": 0, "untidy": 0, "incident": 0} {
		got := newCounter(t, "server.ttft: 1s")
		health := strings.Join(follow(t, got, fixture.Pages(t, run)), "")
		assert.Equal(t, outage, got.outage, run)
		assert.Equal(t, outage > 0, strings.Contains(health, "T"), run)
	}
}
