package stats_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/otelcol-slo/otelcol-slo/internal/stats"
)

const (
	runs       = 100
	confidence = 0.95
)

// process draws series whose values each have the standard normal distribution.
type process struct {
	name string
	draw func(random *rand.Rand) []float64
}

// wander forgets its past over about memory values. A share of its variance is independent noise.
func wander(n int, memory, noiseShare float64) process {
	return process{fmt.Sprintf("%d values, memory %g, noise %g", n, memory, noiseShare), func(random *rand.Rand) []float64 {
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
	return process{fmt.Sprintf("%d values, bursts of %g", n, length), func(random *rand.Rand) []float64 {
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
				if interval.Contains(truth) {
					held[figure]++
				}
			}
			draw := func(seed uint64) stats.Series { return stats.Values(p.draw(rand.New(rand.NewPCG(seed, 1)))) }
			lastMean := stats.Mean(draw(runs))
			lastShare := stats.ShareOver(draw(runs), p90).Interval(confidence)
			for seed := range uint64(runs) {
				s := draw(seed)
				mean := stats.Mean(s)
				share := stats.ShareOver(s, p90).Interval(confidence)
				check("mean", mean.Interval(confidence), 0)
				check("share", share, 0.1)
				check("median", stats.Quantile(s, 0.5, confidence), 0)
				check("p90", stats.Quantile(s, 0.9, confidence), p90)
				check("p99", stats.Quantile(s, 0.99, confidence), p99)
				check("difference of means", mean.Minus(lastMean).Interval(confidence), 0)
				check("difference of shares", share.Minus(lastShare), 0)
				lastMean, lastShare = mean, share
			}
			t.Log(held)
			for figure, count := range held {
				assert.GreaterOrEqual(t, count, runs*9/10, figure)
			}
		})
	}
}
