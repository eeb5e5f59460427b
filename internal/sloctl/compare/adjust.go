package compare

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/stats"
)

// maxDistance is how many of its own standard deviations a run may be moved in a measure of demand.
// Beyond that it has too few such requests, and to allow for the measure would be a guess.
const maxDistance = 1.5

type vector = [numMeasures]float64

// moments are weighted means, and covariances about them.
type moments struct {
	meanDemand vector
	covariance [numMeasures]vector
	withValue  vector
}

func momentsOf(values stats.Series, demands []demand) (m moments) {
	var total float64
	for i := range demands {
		_, weight := values.At(i)
		total += weight
		for j, x := range demands[i] {
			m.meanDemand[j] += weight * float64(x)
		}
	}
	for j := range m.meanDemand {
		m.meanDemand[j] /= total
	}
	for i := range demands {
		value, weight := values.At(i)
		excess := demands[i].less(m.meanDemand)
		for j := range excess {
			m.withValue[j] += weight / total * excess[j] * value
			for k := range excess {
				m.covariance[j][k] += weight / total * excess[j] * excess[k]
			}
		}
	}
	return m
}

func (d *demand) less(mean vector) (excess vector) {
	for j, x := range d {
		excess[j] = float64(x) - mean[j]
	}
	return excess
}

// adjustment takes from one run's values the part that demand explains (regression adjustment, as Lin gives it).
// Each run has its own slopes, so a difference between the builds cannot enter them.
type adjustment struct {
	slopes, centre vector
	// widening is the factor by which doubt in the slopes raises the standard error of the run's mean.
	widening float64
}

// newAdjustment moves a run to a demand between its own and the other's. That is nearer to the run whose demand varied less,
// as the other shows more of what demand does.
func newAdjustment(own, other moments) adjustment {
	// leastSpread tells a measure that varies from one that has only rounding error.
	const leastSpread = 1e-6
	var a adjustment
	var usable []int
	var farthest float64
	for j := range numMeasures {
		ownSpread := math.Sqrt(own.covariance[j][j])
		spreads := ownSpread + math.Sqrt(other.covariance[j][j])
		distance := (other.meanDemand[j] - own.meanDemand[j]) / spreads
		if ownSpread > leastSpread*own.meanDemand[j] && math.Abs(distance) <= maxDistance {
			a.centre[j] = own.meanDemand[j] + distance*ownSpread
			usable = append(usable, j)
			farthest = max(farthest, math.Abs(distance))
		}
	}
	a.slopes = own.fitSlopes(usable)
	a.widening = math.Hypot(1, farthest)
	return a
}

// fitSlopes is least squares by coordinate descent, with no slope under 0: more demand never makes a request faster.
// It seems to where clients wait for each answer, and a free slope would then hide a slower build.
func (m moments) fitSlopes(usable []int) (slopes vector) {
	const rounds = 200
	for range rounds {
		for _, j := range usable {
			unexplained := m.withValue[j]
			for _, k := range usable {
				unexplained -= slopes[k] * m.covariance[j][k]
			}
			slopes[j] = max(0, slopes[j]+unexplained/m.covariance[j][j])
		}
	}
	return slopes
}

// apply gives the values that the requests would have had at the mean demand.
func (a adjustment) apply(values stats.Series, demands []demand) stats.Series {
	return mapped(values, func(i int, value float64) float64 {
		for j, slope := range a.slopes {
			if slope > 0 {
				value -= slope * (float64(demands[i][j]) - a.centre[j])
			}
		}
		return value
	})
}
