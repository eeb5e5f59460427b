package engines

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/stored"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestARestoredTrackerCountsAsIfItHadNeverStopped(t *testing.T) {
	for _, run := range []string{"queue-leavers", "stall", "untidy", "incident"} {
		const criteria = "server.ttft: 5s, server.e2e: 8s"
		scrapes := fixture.Scrapes(t, fixture.Pages(t, run)...)
		want, got := newCounter(t, criteria).each(scrapes...), newCounter(t, criteria)
		for some := range slices.Chunk(scrapes, 3) {
			saved, next := &stored.State{}, newCounter(t, criteria)
			got.Save(saved, func() {})
			require.NoError(t, saved.Check())
			require.Zero(t, next.Restore(saved, time.Now()))
			next.sum.Merge(got.sum.Counts)
			got = next
			for _, scrape := range some {
				got.Read(scrape, time.Now())
				got.Settle(time.Now(), 0)
			}
		}
		got.Drain(time.Now())
		assert.Equal(t, want.results(), got.results(), run)
		assert.Equal(t, want.observed(0), got.observed(0), run)
		assert.Equal(t, want.sum.OutageSeconds(), got.sum.OutageSeconds(), run)
		// Which first tokens were late is not stored, so that floor starts afresh.
		assert.LessOrEqual(t, got.sum.Abandoned(tally.DrivenAway), want.sum.Abandoned(tally.DrivenAway), run)
		assert.InDelta(t, want.sum.Abandoned(tally.DrivenAway), got.sum.Abandoned(tally.DrivenAway), 10, run)
		assert.Empty(t, got.sum.Doubts(), run)
	}
}

func TestAStopBetweenTwoPiecesOfAScrapeInventsNothing(t *testing.T) {
	pages := busy(6, 5, 70)
	want := newFleet(t, "server.ttft: 1s").run(pages)
	pieces := len(fixture.Split(want.batch(0, pages[3])))
	for cut := range 2 * pieces {
		f := newFleet(t, "server.ttft: 1s").run(pages[:3])
		f.now = f.now.Add(f.interval)
		split := fixture.Split(f.batch(0, pages[3]))
		if cut >= pieces {
			slices.Reverse(split)
		}
		for _, piece := range split[:cut%pieces] {
			f.Read(piece, f.now)
		}
		f.restart().run(pages[4:])
		assert.Equal(t, want.results(), f.results(), cut)
		assert.Equal(t, want.observed(0), f.observed(0), cut)
		assert.Empty(t, f.sum.Doubts(), cut)
	}
}

func TestTroubleOutlastsAStopOfTheCollector(t *testing.T) {
	calm := busy(20, 5, 10)
	for claim, c := range map[string]struct {
		pages []string
		shows func(tally.Condition) bool
	}{
		"a stall":          {slices.Concat(calm, times(12, calm[19])), func(c tally.Condition) bool { return len(c.Stalled) == 1 && c.Outage != nil }},
		"an outage":        {slices.Concat(calm, times(12, failed)), func(c tally.Condition) bool { return c.Outage != nil }},
		"a gone group":     {slices.Concat(calm, []string{removed}, times(240, "")), func(c tally.Condition) bool { return c.Outage != nil }},
		"overdue requests": {slices.Concat([]string{served(10, 0, done(10))}, series(9, starved)), func(c tally.Condition) bool { return c.Overdue == 20 }},
	} {
		want, last := newFleet(t, "server.ttft: 10s").run(c.pages), len(c.pages)-1
		got := newFleet(t, "server.ttft: 10s").run(c.pages[:last]).restart()
		assert.True(t, c.shows(got.condition()), "%s, at once", claim)
		assert.Equal(t, want.condition(), got.scrape(c.pages[last]).condition(), claim)
		assert.Equal(t, want.sum.OutageSeconds(), got.sum.OutageSeconds(), claim)
		assert.Equal(t, want.sum.TurnedAway(), got.sum.TurnedAway(), claim)
	}
}

func TestARestoredEngineKeepsItsNameAndItsInterval(t *testing.T) {
	calm := busy(3, 5, 10)
	f := newFleet(t, "server.ttft: 1s").run(calm).run(times(9, calm[2])).restart()
	assert.Equal(t, []string{"pod-0"}, f.condition().Stalled)
	assert.True(t, f.wait(time.Minute).condition().Silent)
}

func TestACounterThatWasBehindAtAStopCountsNothingTwice(t *testing.T) {
	page := func(ended, succeeded int) string {
		return idleAt(ended) + fmt.Sprintf("vllm:request_success_total{finished_reason=\"stop\"} %d\n", succeeded)
	}
	f := newFleet(t, "server.ttft: 1s").scrape(page(0, 0)).scrape(page(10, 7)).restart()
	assert.Equal(t, results{10}, f.scrape(page(10, 10)).results())
}

func TestARestartDuringAStopShowsByItsBirthTime(t *testing.T) {
	f := newFleet(t, "server.ttft: 1s").run(times(2, idleAt(10)+created(7))).restart()
	assert.Equal(t, results{30}, f.scrape(idleAt(30)+created(8)).results())
}

func TestTheFirstScrapeAfterAStopWaitsForItsGauges(t *testing.T) {
	f := newFleet(t, "server.ttft: 1s").run(times(2, idleAt(10))).restart()
	assert.Zero(t, f.scrape(buckets(ttftName, "1", 30, 30)+buckets(e2eName, "1", 30, 30)).results())
	assert.Equal(t, results{30}, f.scrape(idleAt(40)).results())
}

func TestTheFirstLeaversAfterARestoreAreCounted(t *testing.T) {
	f := newFleet(t, "server.ttft: 1s").run([]string{vllm(0, 0, 0, 0), vllm(20, 15, 5, 0)})
	f.restart().run(times(3, vllm(30, 26, 0, 0)))
	assert.Equal(t, results{26, 0, 4}, f.results())
}

func TestCallsThatWereAnsweredBeforeTheFirstScrapeAreNoDeficitAfterARestore(t *testing.T) {
	atOnce := func(page string) string { return strings.Replace(page, `le="1"`, `le="0.1"`, 1) }
	drained := served(120, 0, load{firstTokens: 120, finished: 120, slowEnds: 20, tokens: 200})
	f := newFleet(t, "server.ttft: 1s").scrape(atOnce(served(110, 0, load{firstTokens: 110, finished: 100, tokens: 100, running: 10})))
	for range 4 {
		f.restart().scrape(atOnce(drained))
	}
	assert.Empty(t, f.sum.Doubts())
	assert.Equal(t, results{20}, f.results())
}

func TestAStopWithinAnEnginesFirstScrapeLeavesNoDeficit(t *testing.T) {
	pages := busy(6, 0, 10)
	engine := done(1000).String()
	server, _, _ := strings.Cut(pages[0], "vllm:")
	f := newFleet(t, "server.ttft: 1s").scrape(engine).restart()
	f.Read(f.batch(0, server+"up 1\n"), f.now)
	f.run(pages[1:])
	assert.Empty(t, f.sum.Doubts())
	assert.Equal(t, results{50}, f.results())
}
