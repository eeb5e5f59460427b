package capacity

import (
	"fmt"
	"math"
)

const (
	// A request's load is the arrivals in a window. That must cover its own life and the lives of those that it found in flight.
	windowLengths, shortestWindow = 3, 10 * second
	fewestWindows                 = 4
	fittedPoints                  = 60
	// Bounds are far apart if one is over farApart times the other.
	farApart = 1.25
)

// Estimate is what one engine can take. Rates are requests a second, and nil where the input does not show them.
type Estimate struct {
	// Unmeasurable says why there are no figures, or is "".
	Unmeasurable       string
	Rate, Lower, Upper *float64
	Busiest            Peak
	// Bunching is the index of dispersion of the arrivals that the figures are for. It is 1 for random ones.
	Bunching float64
	// WarmUps counts the requests that were left out as such, and Slowdowns are the periods that were.
	WarmUps   int
	Slowdowns []Period
	// ByRate and ByInFlight are what was seen. Fitted is the long run at each rate, up to the busiest.
	ByRate, ByInFlight, Fitted []Point

	// inFlight is the mean at the planned rate, and window is in nanoseconds.
	inFlight float64
	window   int64
}

// estimate takes engines that each have a request.
func estimate(engines []engine, target float64) Estimate {
	e := Estimate{window: max(shortestWindow, windowLengths*medianLength(engines))}
	var spells []engine
	for _, own := range engines {
		if !own.countInFlight() {
			return Estimate{Unmeasurable: fmt.Sprintf("over %d requests were in flight at once, which is more than one engine's", maxInFlight)}
		}
		spells = append(spells, own.spells()...)
	}
	spells, e.WarmUps = withoutWarmUps(spells, e.window)
	e.Bunching = bunchingOf(spells, e.window)
	e.Busiest = busiest(spells, e.window/windowLengths)
	var stretches []stretch
	var recorded int64
	for _, spell := range spells {
		e.Slowdowns = append(e.Slowdowns, spell.leaveOutSlowdowns(e.window)...)
		stretches = append(stretches, stretchesOf(spell, e.Bunching, e.window)...)
		recorded += spell.last() - spell.first()
	}
	steps := stepsOf(stretches)
	if recorded/fewestWindows < e.window || len(steps) == 0 {
		return Estimate{Unmeasurable: fmt.Sprintf("the run is too short: requests of this length must arrive for %.0f s or more", fewestWindows*float64(e.window)/second)}
	}
	for _, s := range steps {
		e.ByRate = append(e.ByRate, s.point(s.rate()))
	}
	e.ByInFlight = byInFlight(stretches)
	e.fit(stretches, steps, target)
	return e
}

// fit finds the rates, and holds them to what the run itself kept up.
func (e *Estimate) fit(stretches []stretch, steps []step, target float64) {
	l := loadsOf(stretches, stretch.likelyLoads, e.Bunching, e.window)
	cautious := loadsOf(stretches, stretch.cautiousLoads, e.Bunching, e.window)
	run := sustainedRatesOf(steps, target, e.window)
	limit := max(e.Busiest.Rate, steps[len(steps)-1].rate())
	worst := cautious.mostMisses()
	likeliest := l.likeliest()
	best := l.fewestMisses()
	rate := min(max(l.highestRate(likeliest, target, limit), run.met), run.missed)
	e.Lower = new(min(cautious.highestRate(worst, target, limit), rate))
	if rate < limit || rate == run.missed {
		e.Rate = &rate
		if upper := min(l.highestRate(best, target, limit), run.surelyMissed); upper < limit || upper == run.surelyMissed {
			e.Upper = new(max(upper, rate))
		}
	} else {
		// With no estimate, the lower bound is the answer, and must agree with the run.
		e.Lower = new(max(*e.Lower, run.surelyMet))
	}
	e.inFlight = *e.Planned() * l.mean(l.lengths(), *e.Planned()) // Little's law.
	for i := range fittedPoints {
		at := limit * float64(i+1) / fittedPoints
		e.Fitted = append(e.Fitted, Point{Load: at, Lower: 1 - cautious.mean(worst, at), Upper: 1 - l.mean(likeliest, at)})
	}
}

// Planned returns the estimate, or else the lower bound.
func (e *Estimate) Planned() *float64 {
	if e.Rate != nil {
		return e.Rate
	}
	return e.Lower
}

// InFlight returns the mean number in flight at the estimate, or else at the lower bound.
func (e *Estimate) InFlight() *float64 {
	if rate := e.Planned(); rate == nil || *rate == 0 {
		return nil
	}
	return &e.inFlight
}

// Headroom returns the share by which the busiest rate could grow before it reached the estimate. It is negative past that.
func (e *Estimate) Headroom() *float64 {
	if e.Rate == nil {
		return nil
	}
	return new(*e.Rate/e.Busiest.Rate - 1)
}

// Replicas returns how many engines a rate needs, by the lower bound.
func (e *Estimate) Replicas(rate float64) *float64 { return replicas(rate, e.Lower) }

// LikelyReplicas returns how many engines a rate needs, by the estimate. It is withheld with the lower bound.
func (e *Estimate) LikelyReplicas(rate float64) *float64 {
	if e.Lower == nil {
		return nil
	}
	return replicas(rate, e.Rate)
}

func replicas(rate float64, capacity *float64) *float64 {
	if rate == 0 || capacity == nil || *capacity == 0 {
		return nil
	}
	return new(math.Ceil(rate / *capacity))
}

// Recording is a steady load to record.
type Recording struct{ Rate, Seconds float64 }

// Next returns the recording that would narrow the bounds, or nil if they are close or more load would not help.
func (e *Estimate) Next(target float64) *Recording {
	// It should outlast many swings of the load, and hold enough misses at the target to count them.
	const windows, misses, busier = 30, 30, 1.5
	var rate float64
	switch {
	case e.Lower == nil || target >= 1:
		return nil
	case e.Rate == nil:
		rate = busier * e.Busiest.Rate
	case *e.Rate > 0 && (e.Upper == nil || *e.Upper > farApart**e.Lower):
		rate = *e.Rate
	default:
		return nil
	}
	return &Recording{rate, max(windows*float64(e.window)/second, misses*e.Bunching/(1-target)/rate)}
}
