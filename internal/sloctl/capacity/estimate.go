// Package capacity finds the highest arrival rate at which one engine meets a target, from the requests that it served.
package capacity

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	draws = 300
	// tailShare of the draws lie beyond each bound. It is under 5% because a few blocks understate the spread.
	tailShare    = 0.01
	fewestBlocks = 4
	maxInFlight  = 20000
	fittedPoints = 60
)

// Estimate is what one engine can take. Rates are requests a second, and nil where the input does not show them.
type Estimate struct {
	// Unmeasurable says why there are no figures, or is "".
	Unmeasurable       string
	Rate, Lower, Upper *float64
	Busiest            Peak
	// ByRate and ByInFlight are what was seen. Fitted is the long run at each rate, up to the busiest.
	ByRate, ByInFlight, Fitted []Point

	likeliest queue
}

// estimate takes engines that each have a request.
func estimate(engines []engine, target float64) Estimate {
	block := max(shortestBlock, blockLengths*medianLength(engines))
	blocks, ok := blocksOf(engines, block)
	if !ok {
		return Estimate{Unmeasurable: fmt.Sprintf("over %d requests were in flight at once, which is more than one engine's", maxInFlight)}
	}
	if len(blocks) < fewestBlocks {
		return Estimate{Unmeasurable: fmt.Sprintf("the run is too short: requests of this length must arrive for %.0f s or more", fewestBlocks*float64(block)/1e9)}
	}
	var all levels
	for _, b := range blocks {
		all.add(b, 1)
	}
	e := Estimate{
		Busiest: busiest(engines, max(shortestWindow, block), block),
		ByRate:  byRate(engines, 2*block), ByInFlight: all.byInFlight(), likeliest: all.likeliest(),
	}
	limit := e.Busiest.Rate
	lower, upper := bounds(blocks, target, limit)
	if rate := e.likeliest.highestRate(target, limit); rate < limit {
		e.Rate, lower = &rate, min(lower, rate)
		if upper < limit {
			e.Upper = new(max(upper, rate))
		}
	}
	e.Lower = &lower
	worst, best := all.atWorst(0), all.atBest()
	for i := range fittedPoints {
		p := Point{Load: limit * float64(i+1) / fittedPoints}
		p.Lower, _ = worst.steady(p.Load)
		p.Upper, _ = best.steady(p.Load)
		e.Fitted = append(e.Fitted, p)
	}
	return e
}

// bounds is a Bayesian bootstrap: it fits again and again, with a random weight for each block. The seed is fixed.
func bounds(blocks []levels, target, limit float64) (lower, upper float64) {
	random := rand.New(rand.NewPCG(1, 2))
	lowers, uppers := make([]float64, draws), make([]float64, draws)
	var drawn levels
	for i := range draws {
		clear(drawn)
		for _, block := range blocks {
			drawn.add(block, random.ExpFloat64())
		}
		lowers[i] = drawn.atWorst(random.ExpFloat64()).highestRate(target, limit)
		uppers[i] = drawn.atBest().highestRate(target, limit)
	}
	slices.Sort(lowers)
	slices.Sort(uppers)
	return stat.Quantile(tailShare, stat.Empirical, lowers, nil), stat.Quantile(1-tailShare, stat.Empirical, uppers, nil)
}

// planned returns the estimate, or else the lower bound.
func (e *Estimate) planned() *float64 {
	if e.Rate != nil {
		return e.Rate
	}
	return e.Lower
}

// InFlight returns the mean number in flight at the estimate, or else at the lower bound.
func (e *Estimate) InFlight() *float64 {
	if rate := e.planned(); rate != nil && *rate > 0 {
		if _, inFlight := e.likeliest.steady(*rate); !math.IsInf(inFlight, 0) {
			return &inFlight
		}
	}
	return nil
}

// Headroom returns the share by which the busiest rate could grow before it reached the estimate. It is negative past that.
func (e *Estimate) Headroom() *float64 {
	if e.Rate == nil {
		return nil
	}
	return new(*e.Rate/e.Busiest.Rate - 1)
}

// Replicas returns how many engines a rate needs, by the lower bound.
func (e *Estimate) Replicas(rate float64) *float64 {
	if rate == 0 || e.Lower == nil || *e.Lower == 0 {
		return nil
	}
	return new(math.Ceil(rate / *e.Lower))
}
