package stats_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/stats"
)

// An interval can hold by being wide. This shows that it is not.
func TestEffectiveSizeIsNearTheTrueOne(t *testing.T) {
	for want, p := range map[float64]process{2000: wander(2000, 1, 1), 200: wander(2000, 5, 0), 50: wander(2000, 20, 0)} {
		var sizes []float64
		for seed := range uint64(51) {
			sizes = append(sizes, stats.EffectiveSize(stats.Values(p.draw(rand.New(rand.NewPCG(seed, 2))))).Discounted(confidence))
		}
		slices.Sort(sizes)
		t.Log(p.name, sizes[5], sizes[25], sizes[45])
		assert.InEpsilon(t, want, sizes[25], 0.35, p.name)
	}
}

func TestASeriesThatIsTooShortHasNoInterval(t *testing.T) {
	ramp := make([]float64, 1000)
	for i := range ramp {
		ramp[i] = float64(i)
	}
	for name, values := range map[string][]float64{"empty": nil, "one": {1}, "two": {1, 2}, "a ramp": ramp} {
		s := stats.Values(values)
		assert.True(t, stats.Mean(s).TooShort(), name)
		assert.Equal(t, math.Inf(1), stats.Mean(s).Interval(confidence).Upper, name)
		assert.Equal(t, math.Inf(1), quantile(s, 0.9).Upper, name)
		assert.Equal(t, 1.0, stats.Mean(s).PValueAbove(0), name)
	}
}

func TestNoMissesIsNotCertainty(t *testing.T) {
	interval := stats.ShareOf(stats.Values(make([]float64, 100))).Interval(confidence)
	assert.Zero(t, interval.Lower)
	assert.InDelta(t, 1-math.Pow(0.025, 0.01), interval.Upper, 1e-9)
}

func TestWeights(t *testing.T) {
	values, weights := []float64{1, 9, 2, 3}, []float64{1, 0, 1, 6}
	s := stats.Series{Len: len(values), At: func(i int) (float64, float64) { return values[i], weights[i] }}
	assert.InDelta(t, 21.0/8, stats.Mean(s).Value, 1e-12)
	assert.InDelta(t, 64.0/38, stats.EffectiveSize(s).Count, 1e-12)
}
