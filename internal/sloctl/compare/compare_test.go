package compare

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

// correlated has a median of 100 ms times the factor. Rho is how much of its neighbour each request keeps.
func correlated(r *rand.Rand, n int, rho, factor float64) series {
	s, level := make(series, n), r.NormFloat64()
	for i := range s {
		level = rho*level + math.Sqrt(1-rho*rho)*r.NormFloat64()
		s[i] = point{float32(100 * factor * math.Exp(0.4*level+0.2*r.NormFloat64())), 1}
	}
	return s
}

func TestTheIntervalOfAMedianHoldsWhenNeighboursAreAlike(t *testing.T) {
	const runs = 400
	for _, rho := range []float64{0, 0.9, 0.98} {
		r, held, heldIfIndependent := rand.New(rand.NewPCG(1, 2)), 0, 0
		for range runs {
			s := correlated(r, 2000, rho, 1)
			d := s.sorted()
			median, _ := percentiles(s, d)
			if i := median.interval(risk); i.Lower <= 100 && 100 <= i.Upper {
				held++
			}
			if i := d.quantileInterval(0.5, 2000, risk); i.Lower <= 100 && 100 <= i.Upper {
				heldIfIndependent++
			}
		}
		t.Logf("rho %v: held in %d of %d, and in %d if taken as independent", rho, held, runs, heldIfIndependent)
		assert.GreaterOrEqual(t, held, runs*93/100)
		assert.Equal(t, rho > 0, heldIfIndependent < runs*70/100)
	}
}

func TestAShareHasTheTextbookInterval(t *testing.T) {
	interval := shareInterval(0.5, 10, risk)
	assert.InDelta(t, 0.1871, interval.Lower, 1e-4)
	assert.InDelta(t, 0.8129, interval.Upper, 1e-4)
	assert.InDelta(t, math.Pow(0.025, 1e-6), shareInterval(1, 1e6, risk).Lower, 1e-9)
	assert.Equal(t, Range{0, 1}, shareInterval(1, 0, risk))
}

func TestAShortRunDoesNotBoundItsP99(t *testing.T) {
	s := correlated(rand.New(rand.NewPCG(1, 2)), 200, 0, 1)
	_, p99 := percentiles(s, s.sorted())
	assert.True(t, math.IsInf(p99.interval(risk).Upper, 1))
}

func TestSampledRequestsCountByWeightButAddNoEvidence(t *testing.T) {
	assert.Equal(t, float32(3), series{{1, 1}, {2, 1}, {3, 10}}.sorted().quantile(0.5))
	s := correlated(rand.New(rand.NewPCG(1, 2)), 200, 0, 1)
	for i := range s {
		s[i].weight = 100
	}
	assert.InDelta(t, 200, s.evidence(100).requests, 1e-6)
}
