package engines

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

func idleAt(count int) string { return vllm(count, count, 0, 0) }

func TestAFallIsARestartOnlyIfNothingElseExplainsIt(t *testing.T) {
	const million = 1_000_000
	born := func(at int, counts ...int) (pages []string) {
		for _, count := range counts {
			pages = append(pages, idleAt(count))
			if at != 0 {
				pages[len(pages)-1] += created(at)
			}
		}
		return pages
	}
	for name, c := range map[string]struct {
		pages    []string
		finished float64
		stale    bool
	}{
		"a stale page":                               {born(7, million, million+20, million+18, million+40), 40, true},
		"with no birth time":                         {born(0, million, million+20, million+18, million+40), 40, true},
		"of a young engine":                          {born(0, 0, 10, 20, 16, 30), 30, true},
		"any fall under one birth time":              {born(7, 900, 910, 5, 920), 20, true},
		"another engine behind one address":          {born(0, million, million+10, 300_000, million+20), 20, true},
		"a page from before a restart":               {slices.Concat(born(7, 900, 910), born(8, 3), born(7, 910), born(8, 9)), 19, true},
		"a restart with no birth time":               {born(0, million, million+20, 15, 40), 60, false},
		"the same, and a page from before it":        {born(0, million, million+10, 3, million+10, 20, 30), 40, true},
		"a small count that halves is a restart too": {born(0, million, million+10, 0, 2, 1, 10), 22, false},
		"a fall by less than half is none":           {born(0, 0, 100, 51, 110), 110, true},
		"a scrape from just before a restart":        {born(0, 90, 100, 3, 92, 20), 30, true},
		"a young engine may soon be where it was":    {born(0, 0, 90, 3, 90), 180, false},
		"any may soon be well past it":               {born(0, 0, 100, 3, 115), 215, false},
		"or come to it later":                        {born(0, 0, 100, 3, 50, 100), 200, false},
		"a new engine may serve 900 a second":        {born(0, million, million, 4500), 4500, false},
		"but not 1,100":                              {born(0, million, million, 5500), 0, true},
		"stale for under a minute stays stale":       {born(7, slices.Concat([]int{900, 910}, slices.Repeat([]int{5}, 11), []int{920})...), 20, true},
		"stale for good is a new baseline":           {born(7, slices.Concat([]int{900, 910}, slices.Repeat([]int{5}, 12), []int{25})...), 30, true},
	} {
		got := newCounter(t, "server.ttft: 1s").each(fixture.Scrapes(t, c.pages...)...)
		assert.Equal(t, results{c.finished}, got.results(), name)
		assert.Equal(t, c.stale, got.TakePointCounts()[scrape.StaleScrape] > 0, name)
		assert.Equal(t, c.stale, len(got.sum.Doubts()) > 0, name)
	}
}

func TestASmallCounterThatHalvesIsNoRestart(t *testing.T) {
	var pages []string
	for _, counts := range [][2]int{{0, 0}, {10, 0}, {20, 1}, {19, 0}, {40, 1}} {
		pages = append(pages, load{firstTokens: 1_000_000 + counts[0] + counts[1], finished: 1_000_000 + counts[0], aborted: counts[1]}.String())
	}
	assert.Equal(t, results{40, 0, 1}, newCounter(t, "server.ttft: 1s").each(fixture.Scrapes(t, pages...)...).results())
}

func TestALateRetryIsNoClockThatWasSetBack(t *testing.T) {
	c, began := newCounter(t, "server.ttft: 1s"), time.Unix(1_800_000_000, 0)
	for _, s := range [][3]time.Duration{{1000, 0, 0}, {2000, 120, 120}, {3000, 240, 240}, {1000, 0, 310}, {4000, 360, 360}} {
		c.Read(fixture.Scrape(t, idleAt(int(s[0])), began.Add(s[1]*time.Second)), began.Add(s[2]*time.Second))
		c.CountPending()
	}
	assert.Equal(t, results{3000}, c.results())
}

func TestAnUnchangedStartTimeIsABirthTimeToo(t *testing.T) {
	scrapes := fixture.Scrapes(t, idleAt(900), idleAt(910), idleAt(5), idleAt(920))
	for _, scrape := range scrapes {
		walk.Points(scrape, func(p walk.Point) { p.SetStartTimestamp(1e18) })
	}
	assert.Equal(t, results{20}, newCounter(t, "server.ttft: 1s").each(scrapes...).results())
}

func TestAClockThatJumpsLosesNoCounts(t *testing.T) {
	for name, offsetOf := range map[string]func(scrape int) time.Duration{
		"one scrape is an hour ahead": func(i int) time.Duration { return map[int]time.Duration{3: time.Hour}[i] },
		"the first one is":            func(i int) time.Duration { return map[int]time.Duration{0: time.Hour}[i] },
		"all are":                     func(int) time.Duration { return time.Hour },
		"the clock is set forward":    func(i int) time.Duration { return time.Duration(min(1, i/5)) * time.Hour },
		"the clock is set back":       func(i int) time.Duration { return time.Duration(min(1, i/5)) * -time.Hour },
		"one scrape is an hour old":   func(i int) time.Duration { return map[int]time.Duration{3: -time.Hour}[i] },
	} {
		c, now := newCounter(t, "server.ttft: 1s"), time.Unix(1_800_000_000, 0)
		for i := range 31 {
			now = now.Add(5 * time.Second)
			for _, piece := range fixture.Split(fixture.Scrape(t, idleAt(100*i), now.Add(offsetOf(i)))) {
				c.Read(piece, now)
			}
			c.Settle(now, 0)
		}
		assert.Equal(t, results{3000}, c.results(), name)
	}
}

func TestADoubtIsLoggedOnceWhereNoReportWillGiveIt(t *testing.T) {
	for fromFiles, warnings := range map[bool]int{false: 1, true: 0} {
		f := newFleet(t, "server.ttft: 1s")
		log, said := observer.New(zap.WarnLevel)
		if f.logger = zap.New(log); fromFiles {
			f.ReadFiles()
		}
		f.run([]string{idleAt(900), idleAt(910), idleAt(905), idleAt(906)})
		assert.Len(t, said.FilterMessageSnippet("too good").All(), warnings)
	}
}

func TestAnEngineUnderTwoSetsOfLabelsIsWarnedOf(t *testing.T) {
	for name, c := range map[string]struct {
		pages    [2]string
		warnings int
	}{
		"one birth time":         {[2]string{idleAt(50) + created(7), idleAt(51) + created(7)}, 1},
		"one histogram":          {[2]string{idleAt(100), idleAt(100)}, 1},
		"one that may be chance": {[2]string{idleAt(99), idleAt(99)}, 0},
		"two engines":            {[2]string{idleAt(50) + created(7), idleAt(50) + created(8)}, 0},
		"two that share evenly":  {[2]string{idleAt(100) + created(7), idleAt(100) + created(8)}, 0},
		"two idle engines":       {[2]string{idleAt(0), idleAt(0)}, 0},
	} {
		got := newCounter(t, "server.ttft: 1s")
		log, said := observer.New(zap.WarnLevel)
		got.logger = zap.New(log)
		follow(t, got, times(3, c.pages[0]), times(3, c.pages[1]))
		assert.Len(t, said.FilterMessageSnippet("scraped twice").All(), c.warnings, name)
	}
}

func TestALimitInsideABucketIsWarnedOfOnce(t *testing.T) {
	f := newFleet(t, "server.ttft: 500ms")
	log, said := observer.New(zap.WarnLevel)
	f.logger = zap.New(log)
	f.run(series(4, idleAt)).TakePointCounts()
	assert.Len(t, said.FilterMessageSnippet("inside a histogram bucket").All(), 1)
	assert.Len(t, said.All(), 1)
}
