package capacity

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
)

// server has slots, and one queue in order of arrival. Lengths are log-normal, which the method does not know.
// A request misses if it waits for more than a quarter of the mean length.
type server struct {
	slots  int
	length float64
}

func (s server) saturation() float64 { return float64(s.slots) / s.length }

// serve takes the arrival rate by the share of the run that has passed.
func (s server) serve(seed uint64, seconds float64, rate func(passed float64) float64) (e engine) {
	const spread = 0.5
	random, free := rand.New(rand.NewPCG(seed, 7)), make([]float64, s.slots)
	for now := 1.0; now < seconds; now += random.ExpFloat64() / rate(now/seconds) {
		slot := slices.Index(free, slices.Min(free))
		begin, outcome := max(now, free[slot]), judge.Met
		free[slot] = begin + s.length*math.Exp(spread*random.NormFloat64()-spread*spread/2)
		if begin-now > s.length/4 {
			outcome = judge.Missed
		}
		e = append(e, request{int64(now * 1e9), int64(free[slot] * 1e9), outcome})
	}
	return e
}

// capacity is measured by long runs at constant rates.
func (s server) capacity(target float64) float64 {
	low, high := 0.0, s.saturation()
	for range 9 {
		rate := (low + high) / 2
		var all level
		for _, r := range s.serve(0, 300_000/rate, func(float64) float64 { return rate }) {
			all.count(r.outcome)
		}
		if all.met >= target*all.arrived() {
			low = rate
		} else {
			high = rate
		}
	}
	return (low + high) / 2
}

// day rises from a third of the peak to the peak, and falls again.
func day(peak float64) func(float64) float64 {
	return func(passed float64) float64 { return peak * (1 - math.Abs(2*passed-1)*2/3) }
}

func TestASimulatedQueueOfKnownCapacity(t *testing.T) {
	const runs = 20
	for _, s := range []server{{8, 1}, {32, 30}} {
		for _, target := range []float64{0.9, 0.99} {
			t.Run(fmt.Sprintf("%g s at %g", s.length, target), func(t *testing.T) {
				truth := s.capacity(target)
				var near, lowerHolds, upperHolds int
				var worst, lowers float64
				for seed := range uint64(runs) {
					got := estimate([]engine{s.serve(seed+1, 10_000/truth, day(1.15*truth))}, target)
					require.NotNil(t, got.Rate)
					off := math.Abs(*got.Rate/truth - 1)
					if worst, lowers = max(worst, off), lowers+*got.Lower/truth/runs; off <= 0.15 {
						near++
					}
					if *got.Lower <= truth {
						lowerHolds++
					}
					if got.Upper == nil || *got.Upper >= truth {
						upperHolds++
					}
				}
				t.Logf("capacity %.3f; worst error %.1f%%; lower bound held %d, at %.0f%% of it; upper held %d", truth, 100*worst, lowerHolds, 100*lowers, upperHolds)
				assert.GreaterOrEqual(t, near, runs-1)
				assert.GreaterOrEqual(t, lowerHolds, runs-1)
				assert.Greater(t, lowers, 0.75, "a bound near 0 always holds")
			})
		}
	}
}

func TestABacklogDoesNotBlameTheCalmAfterIt(t *testing.T) {
	s := server{8, 1}
	got := estimate([]engine{s.serve(1, 1200, func(passed float64) float64 {
		if passed > 0.4 && passed < 0.5 {
			return 2 * s.saturation()
		}
		return s.saturation() / 2
	})}, 0.9)
	require.NotNil(t, got.Rate)
	assert.InEpsilon(t, s.capacity(0.9), *got.Rate, 0.15)
}

func TestCalmTrafficGivesOnlyALowerBound(t *testing.T) {
	got := estimate([]engine{server{8, 1}.serve(1, 600, day(3))}, 0.9)
	assert.Nil(t, got.Rate)
	assert.Nil(t, got.Upper)
	assert.Positive(t, *got.Lower)
	assert.LessOrEqual(t, *got.Lower, got.Busiest.Rate)
	assert.InEpsilon(t, *got.Lower, *got.InFlight(), 0.15, "Little's law, for requests of 1 s")
}

func TestAFewGoodRequestsDoNotShowAHighTarget(t *testing.T) {
	assert.Zero(t, *estimate([]engine{server{8, 1}.serve(1, 100, day(1))}, 0.999).Lower)
}

func TestUnknownVerdictsWidenTheBounds(t *testing.T) {
	e := server{8, 1}.serve(1, 1500, day(8))
	known := estimate([]engine{e}, 0.9)
	for i := 0; i < len(e); i += 15 {
		e[i].outcome = judge.Unknown
	}
	got := estimate([]engine{e}, 0.9)
	assert.Less(t, *got.Lower, 0.95**known.Lower)
	assert.Greater(t, *got.Upper, *known.Upper)
	assert.InEpsilon(t, *known.Rate, *got.Rate, 0.01)
}

func TestTheLowerBoundHoldsForAShortRunThatStaysUnderCapacity(t *testing.T) {
	const runs = 20
	for _, s := range []server{{8, 1}, {32, 30}} {
		truth, holds := s.capacity(0.9), 0
		for seed := range uint64(runs) {
			if *estimate([]engine{s.serve(seed+1, 1000/truth, day(0.95*truth))}, 0.9).Lower <= truth {
				holds++
			}
		}
		t.Logf("%g s: held %d", s.length, holds)
		assert.GreaterOrEqual(t, holds, runs-1)
	}
}
