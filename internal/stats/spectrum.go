package stats

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// waves is how many of a series' slowest cosine waves are looked at. More would let its fine detail outvote them.
const waves = 48

// spectrum is one way in which the power of a series' waves may fall with their frequency.
type spectrum struct {
	logPrior float64
	// power is by wave, from the slowest, as a share of the power at frequency 0.
	power, logPower [waves]float64
}

// spectra are those of independent noise plus bursts, for bursts of many lengths, strengths and shapes.
var spectra = sync.OnceValue(func() []spectrum {
	// beliefInBursts is the prior chance of bursts long enough to show. More would widen the intervals of every calm run.
	const beliefInBursts = 0.3
	// A corner is the wave at which the bursts' power starts to fall. At 1, a burst lasts a third of the series.
	corners := []float64{0.7, 1, 1.4, 2, 2.8, 4, 5.6, 8, 11, 16, 23, 32, 45}
	noiseShares := []float64{0, 0.003, 0.01, 0.03, 0.1, 0.3}
	// Order 1 is a jagged wander, and order 2 a smooth swell.
	orders := []float64{1, 2}
	prior := beliefInBursts / float64(len(corners)*len(noiseShares)*len(orders))
	all := []spectrum{newSpectrum(1, 1, 1, 1-beliefInBursts)}
	for _, corner := range corners {
		for _, noiseShare := range noiseShares {
			for _, order := range orders {
				all = append(all, newSpectrum(corner, noiseShare, order, prior))
			}
		}
	}
	return all
})

func newSpectrum(corner, noiseShare, order, prior float64) spectrum {
	s := spectrum{logPrior: math.Log(prior)}
	for i := range waves {
		frequency := float64(i+1) / corner
		s.power[i] = noiseShare + (1-noiseShare)/math.Pow(1+frequency*frequency/order, order)
		s.logPower[i] = math.Log(s.power[i])
	}
	return s
}

// fit returns the power at frequency 0 that suits the waves' powers best, and the log of the belief that they leave in the spectrum.
// The likelihood is Whittle's, with the scale integrated out.
func (s *spectrum) fit(powers []float64) (atZero, logBelief float64) {
	count := float64(len(powers))
	for i, power := range powers {
		atZero += power / s.power[i]
	}
	atZero /= count
	return atZero, s.logPrior - floats.Sum(s.logPower[:len(powers)])/2 - count/2*math.Log(atZero)
}

// longRunVariance returns the variance of the total of two or more ordered sums, and its degrees of freedom.
//
// That variance is the series' power at frequency 0, which only the slowest waves hint at. Each spectrum extends them
// to 0 in its own way, and counts by how well it fits. Where the spectra disagree, the degrees of freedom are few.
func longRunVariance(sums []float64) (variance, degreesOfFreedom float64) {
	powers := wavePowers(sums)
	count := float64(len(powers))
	if floats.Sum(powers) == 0 {
		return 0, count
	}
	all := spectra()
	logVariances := make([]float64, len(all))
	beliefs := make([]float64, len(all))
	for i := range all {
		atZero, logBelief := all[i].fit(powers)
		logVariances[i] = math.Log(atZero)
		beliefs[i] = logBelief
	}
	logTotal := floats.LogSumExp(beliefs)
	for i, logBelief := range beliefs {
		beliefs[i] = math.Exp(logBelief - logTotal)
	}
	logVariance, disagreement := stat.PopMeanVariance(logVariances, beliefs)
	// The log of a variance with d degrees of freedom varies by about 2/d.
	return math.Exp(logVariance), 2 / (2/count + disagreement)
}

// wavePowers returns the squares of the slowest terms of the cosine transform. For independent sums, each estimates the total's variance.
func wavePowers(sums []float64) []float64 {
	const transformGain = 4
	terms := fourier.NewQuarterWaveFFT(len(sums)).CosSequence(nil, sums)
	powers := terms[1:min(len(terms), waves+1)]
	for i, term := range powers {
		powers[i] = 2 * (term / transformGain) * (term / transformGain)
	}
	return powers
}
