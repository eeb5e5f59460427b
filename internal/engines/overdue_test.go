package engines

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// starved is an engine whose two running requests make tokens, while twenty wait.
func starved(i int) string {
	return served(10, 0, load{firstTokens: 12, finished: 10, tokens: 100 + i, running: 2, waiting: 20})
}

func TestOverdue(t *testing.T) {
	idle := []string{served(10, 0, done(10))}
	ranks := func(i int) string {
		return served(10+i, 0,
			load{labels: `engine="0",`, firstTokens: 7 + i, finished: 5 + i, tokens: 100 + i, running: 2},
			load{labels: `engine="1",`, firstTokens: 8, finished: 5, tokens: 100, running: 3, waiting: 9})
	}
	preempted := func(i int) string {
		return served(10, 0, load{firstTokens: 32, finished: 10, tokens: 100 + i, running: 2, waiting: 20})
	}
	moving := func(i int) string {
		return served(10+20*i, 0, load{firstTokens: 12 + 20*i, finished: 10 + 20*i, tokens: 100 + i, running: 2, waiting: 20})
	}
	deferred := func(i int) string {
		return starved(i) + "vllm:num_requests_waiting_by_reason{reason=\"deferred\"} 15\n"
	}
	someLeft := func(i int) string {
		return waited(4, served(14, 0, load{firstTokens: 12, finished: 10, tokens: 110 + i, running: 2, waiting: 20}))
	}
	stuck := served(13, 0, load{firstTokens: 19, finished: 10, tokens: 200, running: 6})
	for claim, c := range map[string]struct {
		pages     []string
		ttft, e2e float64
	}{
		"a starved queue is overdue, with no stall":            {slices.Concat(idle, series(4, starved)), 20, 0},
		"not before the limit has passed":                      {slices.Concat(idle, series(3, starved)), 0, 0},
		"running requests are past the e2e limit in time":      {slices.Concat(idle, series(8, starved)), 20, 22},
		"however long it lasts":                                {slices.Concat(idle, series(150, starved)), 20, 22},
		"one frozen rank's queue is overdue":                   {slices.Concat([]string{served(0, 0, load{labels: `engine="0",`}, load{labels: `engine="1",`})}, series(5, ranks)), 9, 0},
		"preempted requests have had their first token":        {slices.Concat(idle, series(5, preempted)), 0, 0},
		"a long queue that moves is not overdue":               {series(9, moving), 0, 0},
		"deferred requests do not wait for the engine":         {slices.Concat(idle, series(5, deferred)), 5, 0},
		"each client that left may have had two places":        {slices.Concat(idle, series(4, starved), series(1, someLeft)), 12, 0},
		"gauges that stuck as their clients left prove none":   {slices.Concat(idle, times(12, stuck)), 0, 0},
		"a request that has ended is overdue no more":          {slices.Concat(idle, series(5, starved), []string{served(32, 0, done(132))}), 0, 0},
		"those of an engine that died are killed, not overdue": {slices.Concat(idle, series(5, starved), times(2, failed)), 0, 0},
	} {
		got := newFleet(t, "server.ttft: 10s, server.e2e: 30s").run(c.pages).condition()
		assert.Equal(t, []float64{c.ttft, c.e2e}, []float64{got.OverdueBy[policy.ServerTTFT], got.OverdueBy[policy.ServerE2E]}, claim)
		assert.Equal(t, max(c.ttft, c.e2e), got.Overdue, claim)
	}
}

func TestTheHistoryOfAGrowingQueueIsBoundedAndNeverOverstates(t *testing.T) {
	f := newFleet(t, "server.ttft: 60s").run(series(200, func(i int) string {
		return served(10, 0, load{firstTokens: 12, finished: 10, tokens: 100 + i, running: 2, waiting: i})
	}))
	assert.Equal(t, 199.0-13, f.condition().Overdue)
	for _, e := range f.engines {
		assert.LessOrEqual(t, len(e.held.Marks), 64)
		assert.Greater(t, len(e.held.Marks), 32)
	}
}

func TestAStalledRankIsNamed(t *testing.T) {
	f := newFleet(t, "server.ttft: 1s").run(series(9, func(i int) string {
		return served(10+i, 0,
			load{labels: `engine="0",`, firstTokens: 7 + i, finished: 5 + i, tokens: 100 + i, running: 2},
			load{labels: `engine="1",`, firstTokens: 8, finished: 5, tokens: 100, running: 3})
	}))
	assert.Equal(t, []string{"pod-0/1"}, f.condition().Stalled)
	assert.Nil(t, f.condition().Outage)
}

func TestWhatIsNoStall(t *testing.T) {
	frozen := working(12, 1)[0]
	withKV := func(i int) string { return frozen + fmt.Sprintf("vllm:kv_cache_usage_perc 0.%d\n", 10+i) }
	waitsForKV := func(i int) string {
		return strings.NewReplacer("running{} 3", "running{} 0", "waiting{} 0", "waiting{} 3").Replace(withKV(i))
	}
	stuck := served(16, 0, load{firstTokens: 19, finished: 13, tokens: 130, running: 3})
	for claim, c := range map[string]struct {
		limit          string
		pages          []string
		stalled, maybe int
	}{
		"no token for 40 s is a stall":             {"1s", times(8, frozen), 1, 0},
		"but not within the TTFT limit":            {"60s", times(8, frozen), 0, 0},
		"growing KV use is a sign of life":         {"1s", series(9, withKV), 0, 0},
		"unless nothing runs":                      {"1s", series(9, waitsForKV), 1, 0},
		"gauges that may have stuck leave a doubt": {"1s", times(8, stuck), 0, 1},
	} {
		got := newFleet(t, "server.ttft: "+c.limit).run(working(10, 3)).run(c.pages).condition()
		assert.Equal(t, []int{c.stalled, c.maybe}, []int{len(got.Stalled), len(got.MaybeStalled)}, claim)
	}
}

func TestSilenceShowsWithinAMinute(t *testing.T) {
	f := newFleet(t, "server.ttft: 1s").run(working(10, 3))
	last := f.now
	assert.False(t, f.wait(45*time.Second).condition().Silent)
	assert.True(t, f.wait(5*time.Second).condition().Silent)
	assert.Equal(t, last, f.condition().LastScrape)
	assert.Zero(t, f.wait(20*time.Minute).sum.OutageSeconds(), "nothing says that it stopped serving")
}

func TestFourLongStepsInSevenDoNotLengthenTheInterval(t *testing.T) {
	for long, isSilent := range map[int]bool{4: true, 5: false} {
		f := newFleet(t, "server.ttft: 1s").run(working(10, 20))
		f.interval = 40 * time.Second
		f.run(working(30, long))
		assert.Equal(t, isSilent, f.wait(80*time.Second).condition().Silent, long)
	}
}

func TestARequestThatHasWaitedPastALimitIsABreach(t *testing.T) {
	for criteria, want := range map[string]map[tally.GroupID]float64{"server.queue: 2s": {{}: 1}, "server.ttft: 3s": {{}: 0}, "server.e2e: 1s": {}} {
		f := newFleet(t, criteria)
		batch := f.batch(0, "# TYPE oldest gauge\noldest 3\n")
		for metric := range walk.Metrics(batch) {
			metric.SetName("gglib.queue.oldest_wait")
		}
		f.Read(batch, f.now)
		assert.Equal(t, want, f.scrape().Breaches(f.now, 9), criteria)
		assert.Empty(t, f.wait(5*time.Minute).Breaches(f.now, 9), criteria)
	}
}
