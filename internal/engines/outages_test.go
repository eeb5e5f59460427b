package engines

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// newLife is the pages of an engine that has just started, and finishes so many requests for each.
func newLife(count, each int) []string {
	return series(count, func(i int) string { return served(i*each, 0, done(i*each)) })
}

func TestAnOutageTurnsAwayTheTrafficAroundIt(t *testing.T) {
	minute := times(11, failed) // With the step to the next good scrape.
	steady := newLife(72, 10)
	surge := slices.Concat(steady, series(14, func(i int) string { return served(740+30*i, 0, done(740+30*i)) }))
	lull := slices.Concat(steady, times(24, steady[71]))
	for claim, c := range map[string]struct {
		before, after []string
		// A minute at the rate, and three deviations.
		turnedAway float64
	}{
		"two a second":                     {steady, newLife(20, 10), 156},
		"the rate after, if it is higher":  {steady, newLife(20, 30), 441},
		"even a little higher":             {steady, newLife(20, 15), 237},
		"a surge just before":              {surge, newLife(20, 10), 441},
		"a lull just before hides no rate": {lull, newLife(20, 0), 103},
		"an idle group turns nobody away":  {times(72, steady[9]), newLife(20, 10), 0},
	} {
		f := newFleet(t, "server.ttft: 1s").run(c.before).run(minute).run(c.after)
		assert.Equal(t, 60.0, f.sum.OutageSeconds(), claim)
		assert.InDelta(t, c.turnedAway, f.sum.TurnedAway(), 0.02*c.turnedAway, claim)
		assert.Nil(t, f.condition().Outage, claim)
	}
}

func TestClientsThatWereCountedInAStallAreNotTurnedAwayToo(t *testing.T) {
	stall := func(leaveEach int) *fleet {
		return newFleet(t, "server.ttft: 1s").run(busy(20, 50, 10)).run(times(2, busy(20, 50, 10)[19])).run(series(12, func(i int) string {
			left := leaveEach * (i + 1)
			return waited(left, served(1190+left, 0, load{firstTokens: 1240, finished: 1190, tokens: 11900, running: 50}))
		}))
	}
	unseen, seen := stall(0), stall(10)
	assert.Equal(t, 120.0, seen.sum.With(tally.Abandoned))
	assert.InDelta(t, unseen.sum.TurnedAway()-120, seen.sum.TurnedAway(), 1)
}

func TestAHungReplicaIsTakenToBeSentAsManyAsItsPeer(t *testing.T) {
	pages := busy(44, 5, 10)
	f := newFleet(t, "server.ttft: 1s").run(pages, slices.Concat(pages[:20], times(24, pages[19])))
	assert.Equal(t, []string{"pod-1"}, f.condition().Stalled)
	assert.Zero(t, f.sum.OutageSeconds())
	assert.InDelta(t, 270, f.sum.TurnedAway(), 40, "two a second for two minutes, and the margin")
}

func TestAGroupWhoseLastEngineWentIsInAnOutageUntilItRetires(t *testing.T) {
	f := newFleet(t, "server.ttft: 1s", "retire_after: 30m").run(newLife(20, 10))
	went := f.now
	f.scrape(removed).wait(25 * time.Minute)
	require.NotNil(t, f.condition().Outage)
	assert.True(t, went.Equal(f.condition().Outage.Start))
	assert.False(t, f.condition().Outage.Idle)
	assert.Equal(t, []tally.Load{{}}, f.Loads(f.now, 9), "it goes on reporting that none serves")

	f.wait(10 * time.Minute)
	assert.Equal(t, 1800.0, f.sum.OutageSeconds())
	assert.Greater(t, f.sum.TurnedAway(), 3600.0)
	assert.Empty(t, f.Loads(f.now, 9))
	assert.Empty(t, f.groups)
}

func TestOnlyAGroupThatWasIdleForFiveMinutesIsScaledToZero(t *testing.T) {
	for idle, isOutage := range map[time.Duration]bool{4 * time.Minute: true, 6 * time.Minute: false} {
		pages := newLife(20, 10)
		f := newFleet(t, "server.ttft: 1s").run(pages).run(times(int(idle/(5*time.Second)), pages[19])).scrape(removed).wait(time.Minute)
		assert.Equal(t, isOutage, f.condition().Outage != nil, idle)
		assert.Equal(t, isOutage, f.sum.OutageSeconds() > 0, idle)
		assert.Equal(t, isOutage, len(f.groups) > 0, idle)
	}
}

func TestASuccessorEndsTheOutage(t *testing.T) {
	for claim, c := range map[string]struct {
		gap    time.Duration
		outage float64
	}{
		"one that is there at the next scrape leaves none": {0, 0},
		"a late one leaves the time between":               {time.Minute, 70},
	} {
		f := newFleet(t, "server.ttft: 1s").run(newLife(20, 10)).scrape(removed).wait(c.gap).run(times(5, ""), newLife(5, 10))
		assert.Equal(t, c.outage, f.sum.OutageSeconds(), claim)
		assert.Nil(t, f.condition().Outage, claim)
	}
}

func TestARestartOfTheOnlyEngineIsAnOutage(t *testing.T) {
	f := newFleet(t, "server.ttft: 1s").run(newLife(20, 10)).run(newLife(5, 10))
	assert.Equal(t, 5.0, f.sum.OutageSeconds())
	assert.Positive(t, f.sum.TurnedAway())
}

func TestADeadEnginesQuickErrorsAreNoStopButtons(t *testing.T) {
	for claim, c := range map[string]struct {
		errors, tokens int
		unknown        bool
	}{
		"a dozen with no token among them are unknown": {12, 0, true},
		"a few may be chance":                          {7, 0, false},
		"among tokens they are callers' errors":        {50, 1, false},
	} {
		page := func(i, errors int) string {
			return served(10+errors, 0, load{firstTokens: 10, finished: 10, tokens: 10 + i*c.tokens})
		}
		f := newFleet(t, "server.ttft: 1s").run([]string{page(0, 0), page(1, 0), page(2, 0), page(3, c.errors), page(4, c.errors)})
		assert.Equal(t, float64(c.errors), f.sum.With(tally.Abandoned), claim)
		assert.Equal(t, c.unknown, f.sum.Abandoned(tally.Stopped) == 0, claim)
		assert.Zero(t, f.sum.Abandoned(tally.DrivenAway), claim)
	}
}

func TestARequestWithTwoLegsCountsOnce(t *testing.T) {
	const criteria, prefill = "server.ttft: 1s", "prefill: {k8s.pod.name: pod-0}"
	slowPrefill := series(4, func(i int) string {
		return served(10*i, 0, load{firstTokens: 10 * i, slowTokens: 4 * i, finished: 10 * i, tokens: i})
	})
	f := newFleet(t, criteria, prefill).run(slowPrefill, newLife(4, 10))
	assert.Equal(t, results{30}, f.results())
	assert.Equal(t, observed{0, 18, 12}, f.observed(0), "a slow prefill is a miss, and a quick one is only a part of the wait")

	lossy := series(4, func(i int) string { return served(10*i, i, done(10*i)) })
	assert.Equal(t, results{30, 0, 0, 6}, newFleet(t, criteria, prefill).run(lossy, lossy).results(), "a loss in either leg is one lost request")

	f = newFleet(t, criteria, prefill).run(slices.Concat(newLife(4, 10), times(6, failed)), newLife(10, 10))
	assert.NotNil(t, f.condition().Outage, "a group serves only while both legs do")
}

func TestEachPolicyHasTheOutageOfItsEngines(t *testing.T) {
	cfg := fixture.Config(t, "policies: [{name: a, criteria: {server.ttft: 1s}}, {name: b, criteria: {server.ttft: 2s}}]")
	policies, err := config.Compile(cfg, zap.NewNop())
	require.NoError(t, err)
	f, outages := newFleet(t, "server.ttft: 1s"), map[int]float64{}
	f.Tracker = NewTracker(cfg, policies, func(id tally.GroupID, counts tally.Engines, _ int64) { outages[id.Policy] += counts.OutageSeconds() }, zap.NewNop())
	f.run(newLife(20, 10)).run(times(4, failed))
	assert.Equal(t, map[int]float64{0: 20, 1: 20}, outages)
}

func TestAGaugeThatRestsAboveZeroDoesNotKeepAnIdleGroupFromScalingToZero(t *testing.T) {
	pages := series(20, func(i int) string {
		return buckets("trtllm_time_to_first_token_seconds", "1", 10*i, 10*i) + buckets("trtllm_e2e_request_latency_seconds", "1", 10*i, 10*i) +
			fmt.Sprintf("trtllm_generation_tokens_total %d\ntrtllm_num_requests_running 1\ntrtllm_num_requests_waiting 0\nup 1\n", 100*i)
	})
	f := newFleet(t, "server.ttft: 1s").run(pages).run(times(66, pages[19])).scrape(removed).wait(time.Minute)
	assert.Nil(t, f.condition().Outage)
	assert.Zero(t, f.sum.TurnedAway())
}

func TestScrapesOfOneFlushAreCountedInTheOrderOfTheirTimes(t *testing.T) {
	old := busy(23, 5, 10)
	f := newFleet(t, "server.ttft: 1s").run(old[:20])
	for _, page := range old[20:] {
		f.now = f.now.Add(f.interval)
		f.Read(f.batch(0, page), f.now)
	}
	f.now = f.now.Add(f.interval)
	successor := newLife(9, 10)
	f.Read(f.batch(1, successor[0]), f.now)
	f.Read(f.batch(0, removed), f.now)
	f.Settle(f.now, 0)
	f.run(times(8, ""), successor[1:])
	assert.Zero(t, f.sum.OutageSeconds())
}

func TestASuccessorThatIsDiscoveredLateTakesBackTheEstimate(t *testing.T) {
	for claim, c := range map[string]struct {
		bornAfter  time.Duration
		finished   int
		turnedAway bool
	}{
		"it took over at once":    {2 * time.Second, 70, false},
		"it was born too late":    {20 * time.Second, 70, true},
		"it has finished nothing": {2 * time.Second, 0, true},
	} {
		f := newFleet(t, "server.ttft: 1s").run(newLife(20, 10))
		born := int(f.now.Add(c.bornAfter).Unix())
		f.scrape(removed).wait(30 * time.Second)
		require.Positive(t, f.sum.TurnedAway(), claim)
		f.run(times(20, ""), series(20, func(i int) string {
			return served(c.finished+10*i, 0, done(c.finished+10*i)) + created(born) + fmt.Sprintf("%s_created %d\n", e2eName, born)
		}))
		assert.Equal(t, c.turnedAway, f.sum.TurnedAway() > 0, claim)
		assert.Nil(t, f.condition().Outage, claim)
	}
}

func TestTheStepInWhichAnEngineHungDoesNotLowerTheRate(t *testing.T) {
	turnedAway := func(inLastStep int) float64 {
		f := newFleet(t, "server.ttft: 1s")
		f.interval = 30 * time.Second
		return f.run(newLife(5, 60)).scrape(served(240+inLastStep, 0, done(240+inLastStep))).run(times(4, failed)).sum.TurnedAway()
	}
	assert.InEpsilon(t, turnedAway(60), turnedAway(1), 0.05)
}

func TestAGroupThatHeldRequestsAtItsFirstScrapeWasNotIdle(t *testing.T) {
	held := busy(1, 20, 0)[0]
	for claim, before := range map[string][]string{
		"it crashes":            slices.Concat([]string{held}, times(11, failed)),
		"it is stalled already": times(12, held),
	} {
		f := newFleet(t, "server.ttft: 1s").run(before)
		require.NotNil(t, f.condition().Outage, claim)
		assert.False(t, f.condition().Outage.Idle, claim)
		assert.Greater(t, f.run(newLife(20, 10)).sum.TurnedAway(), 120.0, "%s: a minute at the rate after it", claim)
	}
}

func TestAPeersFailedScrapeDoesNotHideThatAHungReplicaServedAllItWasSent(t *testing.T) {
	hung, peer := busy(46, 5, 10), busy(46, 5, 10)
	copy(hung[20:44], times(24, hung[19]))
	peer[43] = failed
	assert.Zero(t, newFleet(t, "server.ttft: 1s").run(peer, hung).sum.TurnedAway())
}

func TestASendersWrongClockIsNoOutage(t *testing.T) {
	lateByAYear := func() *fleet {
		f := newFleet(t, "server.ttft: 1s")
		for _, page := range newLife(20, 10) {
			f.now = f.now.Add(f.interval)
			f.Read(fixture.Scrape(t, page, f.now.AddDate(-1, 0, 0)), f.now)
			f.Settle(f.now, 0)
		}
		return f
	}
	for claim, page := range map[string]string{"it is set right as the engine restarts": newLife(1, 0)[0], "the engine goes": removed} {
		f := lateByAYear()
		f.Read(fixture.Scrape(t, page, f.now), f.now)
		assert.LessOrEqual(t, f.wait(time.Minute).sum.OutageSeconds(), 60.0, claim)
	}
}
