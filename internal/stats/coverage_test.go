package stats_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat/distuv"

	"gonum.org/v1/gonum/stat"

	"github.com/otelcol-slo/otelcol-slo/internal/stats"
)

const (
	runs       = 100
	confidence = 0.95
)

// process draws series whose values each have the standard normal distribution.
type process struct {
	name string
	// fewSpells tells that a series is at most ten times as long as the process remembers.
	fewSpells bool
	draw      func(random *rand.Rand) []float64
}

// wander forgets its past over about memory values. A share of its variance is independent noise.
func wander(n int, memory, noiseShare float64) process {
	return process{fmt.Sprintf("%d values, memory %g, noise %g", n, memory, noiseShare), 10*memory >= float64(n), func(random *rand.Rand) []float64 {
		kept := math.Exp(-1 / memory)
		level := random.NormFloat64()
		values := make([]float64, n)
		for i := range values {
			level = kept*level + math.Sqrt(1-kept*kept)*random.NormFloat64()
			values[i] = math.Sqrt(1-noiseShare)*level + math.Sqrt(noiseShare)*random.NormFloat64()
		}
		return values
	}}
}

// bursts has its highest tenth of values only in spells, of a mean length.
func bursts(n int, length float64) process {
	return process{fmt.Sprintf("%d values, bursts of %g", n, length), false, func(random *rand.Rand) []float64 {
		inBurst := random.Float64() < 0.1
		values := make([]float64, n)
		for i := range values {
			rank, spell := 0.9*random.Float64(), 9*length
			if inBurst {
				rank, spell = 0.9+0.1*random.Float64(), length
			}
			values[i] = distuv.UnitNormal.Quantile(rank)
			if random.Float64() < 1/spell {
				inBurst = !inBurst
			}
		}
		return values
	}}
}

func TestIntervalsHoldInNineRunsOfTen(t *testing.T) {
	p90, p99 := distuv.UnitNormal.Quantile(0.9), distuv.UnitNormal.Quantile(0.99)
	for _, p := range []process{
		wander(12, 1, 1), wander(200, 1, 1),
		wander(200, 5, 0), wander(200, 20, 0), wander(2000, 20, 0), wander(2000, 500, 0),
		wander(2000, 100, 0.9),
		bursts(2000, 20), bursts(4000, 50),
	} {
		t.Run(p.name, func(t *testing.T) {
			held := map[string]int{}
			check := func(figure string, interval stats.Interval, truth float64) {
				held[figure] += 0
				if interval.Lower <= truth && truth <= interval.Upper {
					held[figure]++
				}
			}
			draw := func(seed uint64) stats.Series { return stats.Values(p.draw(rand.New(rand.NewPCG(seed, 1)))) }
			lastMean := stats.Mean(draw(runs))
			lastShare := stats.ShareOf(draw(runs).Over(p90)).Interval(confidence)
			for seed := range uint64(runs) {
				s := draw(seed)
				mean := stats.Mean(s)
				share := stats.ShareOf(s.Over(p90)).Interval(confidence)
				check("mean", mean.Interval(confidence), 0)
				check("share", share, 0.1)
				check("median", quantile(s, 0.5), 0)
				check("p90", quantile(s, 0.9), p90)
				check("p99", quantile(s, 0.99), p99)
				check("difference of means", mean.Minus(lastMean).Interval(confidence), 0)
				check("difference of shares", share.Minus(lastShare), 0)
				lastMean, lastShare = mean, share
			}
			t.Log(held)
			for figure, count := range held {
				least := runs * 9 / 10
				if figure == "share" && p.fewSpells { // ShareOf says why.
					least = runs * 6 / 10
				}
				assert.GreaterOrEqual(t, count, least, figure)
			}
		})
	}
}

// quantile gives the package a series's quantiles, as eval and compare do from their own distributions. It takes equal weights.
func quantile(s stats.Series, share float64) stats.Interval {
	sorted := make([]float64, s.Len)
	for i := range sorted {
		sorted[i], _ = s.At(i)
	}
	slices.Sort(sorted)
	valueAt := func(share float64) float64 {
		if s.Len == 0 {
			return 0
		}
		return stat.Quantile(share, stat.Empirical, sorted, nil)
	}
	return stats.QuantileInterval(valueAt, share, stats.QuantileSize(s, valueAt, share), confidence)
}
