package capacity

import (
	"cmp"
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
)

const (
	// Stretches whose rates are within sameRate of each other are repeats of one step.
	sameRate = 1.07
	// fewestSustained requests, over a window or more, make a rate sustained. Fewer meet or miss a target by luck.
	fewestSustained = 100
)

// step is all the stretches at about one rate.
type step struct {
	record
	seconds float64
}

func (s step) rate() float64 { return s.all() / s.seconds }

// stepsOf returns the slowest first.
func stepsOf(stretches []stretch) (steps []step) {
	byRate := slices.SortedStableFunc(slices.Values(stretches), func(a, b stretch) int { return cmp.Compare(a.rate, b.rate) })
	var lowest float64
	for _, s := range byRate {
		for _, r := range s.engine {
			if r.leftOut {
				continue
			}
			if s.rate > sameRate*lowest {
				steps = append(steps, step{})
				lowest = s.rate
			}
			current := &steps[len(steps)-1]
			current.note(r.outcome)
			current.seconds += 1 / s.rate
		}
	}
	return steps
}

// sustainedRates is what the run itself showed, by the rates that it sustained.
type sustainedRates struct {
	// met is the highest rate that met the target, and surelyMet the highest that did beyond chance. They are 0 if none did.
	met, surelyMet float64
	// missed is the lowest rate that missed it, and surelyMissed the lowest that did beyond chance. They are infinite if none did.
	missed, surelyMissed float64
}

// sustainedRatesOf judges a step that missed together with any faster one that met.
func sustainedRatesOf(steps []step, target float64, window int64) sustainedRates {
	steps = slices.DeleteFunc(slices.Clone(steps), func(s step) bool {
		return s.known() < fewestSustained || s.seconds < float64(window)/second
	})
	counts := make([]verdicts, len(steps))
	for i, s := range steps {
		counts[i] = s.verdicts
	}
	k := sustainedRates{missed: math.Inf(1), surelyMissed: math.Inf(1)}
	for i, missShare := range risingMissShares(counts) {
		s := steps[i]
		meets := s.met >= target*s.known()
		meetsPooled := 1-missShare >= target
		if !meets && !meetsPooled {
			k.missed = min(k.missed, s.rate())
			if s.shareOf(judge.Met, judge.Unknown).Interval(confidence).Upper < target {
				k.surelyMissed = min(k.surelyMissed, s.rate())
			}
		}
		// With fewer requests than the target allows one miss in, a step that had none shows nothing.
		if meets && meetsPooled && s.known()*(1-target) >= 1 {
			k.met = s.rate()
			if s.shareOf(judge.Met).Interval(confidence).Lower >= target {
				k.surelyMet = s.rate()
			}
		}
	}
	return k
}
