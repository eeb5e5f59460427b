package capacity

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

var (
	seeds    = flag.Int("seeds", 2, "how many simulated days and sweeps to check for each limit")
	first    = flag.Uint64("first", 1, "the first of their seeds")
	longRuns = flag.Bool("long-runs", false, "check the simulated engine's known capacities, which takes a minute")
)

// limit is a policy, and the simulated GPU's capacity for it at each target.
type limit struct {
	name     string
	policy   fleetsim.Policy
	capacity map[float64]float64
}

var (
	targets   = []float64{0.9, 0.99}
	ttftLimit = limit{"TTFT", fleetsim.Policy{TTFT: 500 * time.Millisecond}, map[float64]float64{0.9: 20.5, 0.99: 19.6}}
	tpotLimit = limit{"TPOT", fleetsim.Policy{TPOT: 50 * time.Millisecond}, map[float64]float64{0.9: 18.2, 0.99: 16.8}}
	e2eLimit  = limit{"e2e", fleetsim.Policy{E2E: 8 * time.Second}, map[float64]float64{0.9: 16.35, 0.99: 14.75}}
	limits    = []limit{ttftLimit, tpotLimit, e2eLimit}
)

func (l limit) serve(seed uint64, load []fleetsim.Phase, faults ...fleetsim.Fault) (e engine) {
	s := fleetsim.GPU()
	s.Seed = seed
	s.Policy = l.policy
	s.Load = slices.Concat(load, steady(0, 3*time.Minute))
	s.Faults = faults
	s.Tracing = fleetsim.NoSpans
	s.Scraping.Interval = time.Hour
	fleetsim.Stream(s, func(fleetsim.Event) {}, func(r *fleetsim.Request) {
		outcome := judge.Met
		if r.Outcome.IsMiss() {
			outcome = judge.Missed
		}
		e = append(e, request{start: int64(r.Arrival), end: int64(r.End), tokens: float32(r.OutputTokens), outcome: outcome})
	})
	e.sort()
	return e
}

func steady(rate float64, length time.Duration) []fleetsim.Phase {
	return []fleetsim.Phase{{For: length, Rate: rate}}
}

// day rises from a third of the peak to the peak, and falls again, in ten minutes.
func day(peak float64) (load []fleetsim.Phase) {
	const phases = 60
	for i := range phases {
		fromPeak := math.Abs(2*(float64(i)+0.5)/phases - 1)
		load = append(load, fleetsim.Phase{For: 10 * time.Second, Rate: peak * (1 - fromPeak*2/3)})
	}
	return load
}

// sweep has seven steps of a minute, a minute apart.
func sweep(peak float64) (load []fleetsim.Phase) {
	for _, share := range []float64{0.25, 0.4, 0.55, 0.7, 0.8, 0.9, 1} {
		load = append(load, fleetsim.Phase{For: time.Minute, Rate: share * peak}, fleetsim.Phase{For: time.Minute})
	}
	return load
}

func TestTheKnownCapacitiesAreThoseOfLongRuns(t *testing.T) {
	if !*longRuns {
		t.Skip("give -long-runs")
	}
	for _, l := range limits {
		for _, target := range targets {
			attainment := func(share float64) float64 {
				return attainmentOf(l.serve(0, steady(share*l.capacity[target], 2*time.Hour)))
			}
			assert.Greater(t, attainment(0.985), target, l.name)
			assert.Less(t, attainment(1.015), target, l.name)
		}
	}
}

// score counts the runs in which each figure was right.
type score struct {
	near, lowerHeld, upperHeld, uppers int
	worstError, lowers, errors         float64
}

func (s *score) add(got Estimate, truth float64) {
	off := math.Inf(1)
	if got.Rate != nil {
		off = *got.Rate/truth - 1
		s.errors += off
	}
	s.worstError = max(s.worstError, math.Abs(off))
	s.lowers += *got.Lower / truth
	if math.Abs(off) <= 0.1 {
		s.near++
	}
	if *got.Lower <= truth {
		s.lowerHeld++
	}
	if got.Upper != nil {
		s.uppers++
	}
	if got.Upper == nil || *got.Upper >= truth {
		s.upperHeld++
	}
}

func TestTheCapacityOfASimulatedGPU(t *testing.T) {
	runs := *seeds
	enough := runs * 9 / 10
	for _, l := range limits {
		for shape, load := range map[string]func(float64) []fleetsim.Phase{"day": day, "sweep": sweep} {
			scores := make([]score, len(targets))
			for seed := range runs {
				e := l.serve(*first+uint64(seed), load(1.2*l.capacity[0.9]))
				for i, target := range targets {
					scores[i].add(estimate([]engine{e}, target), l.capacity[target])
				}
			}
			for i, s := range scores {
				name := fmt.Sprint(l.name, " ", shape, " at ", targets[i])
				t.Logf("%s: near %d, mean error %+.1f%%, worst %.1f%%; lower held %d, at %.0f%%; upper held %d, given in %d",
					name, s.near, 100*s.errors/float64(runs), 100*s.worstError, s.lowerHeld, 100*s.lowers/float64(runs), s.upperHeld, s.uppers)
				assert.GreaterOrEqual(t, s.near, enough, name)
				assert.GreaterOrEqual(t, s.lowerHeld, enough, name)
				assert.GreaterOrEqual(t, s.upperHeld, enough, name)
				assert.GreaterOrEqual(t, s.uppers, enough, "%s: a bound that is not given always holds", name)
				assert.Greater(t, s.lowers/float64(runs), 0.7, "%s: a bound near 0 always holds", name)
			}
		}
	}
}
