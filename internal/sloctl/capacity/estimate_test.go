package capacity

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// shortSteps sends about 200 requests at each rate, with pauses between, as a benchmark does.
func shortSteps(rates ...float64) (load []fleetsim.Phase) {
	for _, rate := range rates {
		load = append(load, fleetsim.Phase{For: time.Duration(200/rate) * time.Second, Rate: rate}, fleetsim.Phase{For: time.Minute})
	}
	return load
}

// inBunches sends a server of eight slots bunches at random. A request takes about a second, and misses if it waits for half a second.
func inBunches(size int, rate, seconds float64) (e engine) {
	random := rand.New(rand.NewPCG(1, 7))
	free := make([]float64, 8)
	for now := 1.0; now < seconds; now += random.ExpFloat64() * float64(size) / rate {
		for range size {
			slot := slices.Index(free, slices.Min(free))
			begin := max(now, free[slot])
			free[slot] = begin + 0.5 + random.Float64()
			outcome := judge.Met
			if begin-now > 0.5 {
				outcome = judge.Missed
			}
			e = append(e, request{start: int64(now * second), end: int64(free[slot] * second), outcome: outcome})
		}
	}
	e.sort()
	return e
}

func attainmentOf(e engine) float64 {
	var v verdicts
	for _, r := range e {
		v.count(r.outcome)
	}
	return v.met / v.all()
}

func TestShortStepsKeepTheirOwnRates(t *testing.T) {
	got := estimate([]engine{tpotLimit.serve(1, shortSteps(2, 4, 8, 12, 30, 40))}, 0.9)
	require.NotNil(t, got.Rate)
	assert.Greater(t, *got.Rate, 12.0, "the first requests of a fast step miss, though they found the engine empty")
	assert.Less(t, *got.Rate, 30.0)
	assert.Greater(t, got.Busiest.Rate, 30.0)
	assert.NotNil(t, got.Next(0.9), "nothing was recorded near the capacity")
}

func TestTheEstimateAgreesWithEachRateThatWasKeptUp(t *testing.T) {
	// Even arrivals never bring about the loads that random ones would, so the fit alone is far from the run.
	evenly := func(from, rate float64, missEvery int) (e engine) {
		for i := range int(60 * rate) {
			start := int64((from + float64(i)/rate) * second)
			e = append(e, request{start: start, end: start + second, outcome: judge.Met})
			if i%missEvery == missEvery-1 {
				e[i].outcome = judge.Missed
			}
		}
		return e
	}
	steep := estimate([]engine{slices.Concat(evenly(0, 5, 1000), evenly(200, 10, 1000), evenly(400, 12, 1))}, 0.99)
	assert.InDelta(t, 10, *steep.Rate, 0.1)
	gentle := estimate([]engine{slices.Concat(evenly(0, 5, 1000), evenly(200, 10, 9), evenly(400, 11.5, 1000)[:95])}, 0.9)
	require.NotNil(t, gentle.Rate)
	assert.InDelta(t, 10, *gentle.Rate, 0.1)
	allMet := estimate([]engine{slices.Concat(evenly(0, 5, 1000), evenly(200, 10, 1000))}, 0.99)
	assert.Nil(t, allMet.Rate)
	assert.InDelta(t, 10, *allMet.Lower, 0.1)
}

func TestWarmUpsAreLeftOut(t *testing.T) {
	var e engine
	for i, rate := range []float64{2, 4, 6} {
		from := int64(i) * 300 * second
		for j := range int64(30) {
			e = append(e, request{start: from + j*second/1000, end: from + 3*second, outcome: judge.Missed})
		}
		for _, r := range tpotLimit.serve(1, shortSteps(rate)) {
			e = append(e, request{start: r.start + from + 4*second, end: r.end + from + 4*second, outcome: r.outcome})
		}
	}
	got := estimate([]engine{e}, 0.99)
	assert.Equal(t, 90, got.WarmUps)
	assert.Nil(t, got.Rate)
	assert.Equal(t, 1.0, got.Bunching)
}

func TestBunchedArrivalsGetTheirOwnCapacity(t *testing.T) {
	got := estimate([]engine{inBunches(8, 2, 3000)}, 0.9)
	assert.InEpsilon(t, 8, got.Bunching, 0.2)
	assert.Zero(t, got.WarmUps)
	require.NotNil(t, got.Rate)
	assert.Greater(t, attainmentOf(inBunches(8, 0.8**got.Rate, 100_000)), 0.9)
	assert.Less(t, attainmentOf(inBunches(8, 1.25**got.Rate, 100_000)), 0.9)
	assert.Greater(t, attainmentOf(inBunches(8, *got.Lower, 100_000)), 0.9)
	assert.Equal(t, 1.0, estimate([]engine{inBunches(1, 2, 3000)}, 0.9).Bunching)
}

func TestASlowerEngineIsLeftOutAndAnOverloadIsNot(t *testing.T) {
	load := steady(10, 4*time.Minute)
	fault := fleetsim.Fault{Kind: fleetsim.Slowdown, At: 90 * time.Second, For: time.Minute, Factor: 3}
	slower := estimate([]engine{tpotLimit.serve(1, load, fault)}, 0.99)
	require.Len(t, slower.Slowdowns, 1)
	assert.InDelta(t, 90, slower.Slowdowns[0].Start/second, 10)
	assert.InDelta(t, 150, slower.Slowdowns[0].End/second, 15, "it lasts until the backlog is gone")
	assert.Nil(t, slower.Rate)

	fault.Kind = fleetsim.Surge
	surge := estimate([]engine{tpotLimit.serve(1, load, fault)}, 0.99)
	assert.Empty(t, surge.Slowdowns)
	require.NotNil(t, surge.Rate)
	assert.Greater(t, *surge.Rate, 9.5, "the backlog's misses are not those of the calm after it")
	assert.Zero(t, surge.WarmUps)
	assert.Equal(t, 1.0, surge.Bunching)
}

func TestAQueueThatSwellsByChanceIsNoSlowdown(t *testing.T) {
	e := inBunches(1, 7.7, 3000)
	for i := range e {
		e[i].tokens = 100
	}
	assert.Empty(t, estimate([]engine{e}, 0.9).Slowdowns)
}

func TestCalmTrafficGivesOnlyALowerBound(t *testing.T) {
	got := estimate([]engine{inBunches(1, 3, 600)}, 0.9)
	assert.Nil(t, got.Rate)
	assert.Nil(t, got.Upper)
	assert.Positive(t, *got.Lower)
	assert.LessOrEqual(t, *got.Lower, got.Busiest.Rate)
	assert.InEpsilon(t, *got.Lower, *got.InFlight(), 0.15, "Little's law, for requests of 1 s")
	assert.Greater(t, got.Next(0.9).Rate, got.Busiest.Rate)
}

func TestAFewGoodRequestsDoNotShowAHighTarget(t *testing.T) {
	assert.Zero(t, *estimate([]engine{inBunches(1, 1, 150)}, 0.999).Lower)
}

func TestUnknownVerdictsWidenTheBounds(t *testing.T) {
	e := e2eLimit.serve(1, day(20))
	known := estimate([]engine{e}, 0.9)
	for i := 0; i < len(e); i += 15 {
		e[i].outcome = judge.Unknown
	}
	got := estimate([]engine{e}, 0.9)
	assert.Less(t, *got.Lower, 0.95**known.Lower)
	assert.InEpsilon(t, *known.Rate, *got.Rate, 0.01)
	for i := 0; i < len(e); i += 2 {
		e[i].outcome = judge.Unknown
	}
	assert.Greater(t, *estimate([]engine{e}, 0.9).Upper, *known.Upper)
}

func TestOddTimesGiveAnAnswerOrAReason(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		e := make(engine, 1+random.IntN(300))
		tick := int64(1) << random.IntN(50)
		ticks := 1 + random.Int64N(1000)
		longest := int64(1) << random.IntN(40)
		for i := range e {
			start := 1 + tick*random.Int64N(ticks)
			outcome := []judge.Outcome{judge.Met, judge.Missed, judge.Unknown}[random.IntN(3)]
			e[i] = request{start: start, end: start + random.Int64N(longest), tokens: float32(random.IntN(3)), outcome: outcome}
		}
		e.sort()
		if got := estimate([]engine{e}, 0.3); got.Unmeasurable == "" {
			require.LessOrEqual(t, *got.Lower, *got.Planned())
			require.Positive(t, got.Busiest.Rate)
			require.GreaterOrEqual(t, got.inFlight, 0.0)
		}
	}
}
