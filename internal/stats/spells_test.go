package stats

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOneLongSpellIsAsSureAsOneValue(t *testing.T) {
	ramp := make([]float64, 200)
	for i := range ramp {
		ramp[i] = 10 + float64(i)/200
	}
	assert.True(t, Mean(Values(ramp)).TooShort())
	interval := MeanOfSpells(Values(ramp)).Interval(0.95)
	assert.InDelta(t, 1.97/math.Sqrt(12), interval.Upper-interval.Value, 0.01)
	assert.True(t, math.IsInf(MeanOfSpells(Values(ramp[:fewestValues-1])).Interval(0.95).Upper, 1))
}

func TestHitsInOneStretchTellLessThanHitsInAll(t *testing.T) {
	totals := []float64{100, 100, 100, 100, 100, 100, 100, 100, 100, 100}
	assert.InDelta(t, 1000, SizeOfCounts([]float64{5, 4, 6, 5, 4, 6, 5, 6, 4, 5}, totals).Effective, 1)
	assert.Less(t, SizeOfCounts([]float64{0, 0, 0, 0, 50, 0, 0, 0, 0, 0}, totals).Effective, 25.0)
	assert.Equal(t, Independent(1000), SizeOfCounts(make([]float64, 10), totals))
}
