package history

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const (
	// stepsRemembered is about a day's.
	stepsRemembered = 150
	// One step in closeLookEvery may be read whole for its misses, so that a service that is always bad takes little longer to read.
	closeLookEvery = 20
	// fewMisses are no incident, however rare misses are.
	fewMisses = 5
)

// missRates are the shares of the latest steps' requests that were slow or lost. They only choose what to read, so they are rough.
type missRates []float64

type stepCounts struct{ requests, misses float64 }

// spell is steps in a row with more misses than usual.
type spell struct {
	ends   []model.Time
	excess float64
}

// worstSteps returns some of those with far more misses than usual: first those in which the costliest spells begin and end.
func (rates *missRates) worstSteps(targets []*target, limits map[source.Role]float64, step time.Duration) (worst []stretch) {
	steps := map[model.Time]stepCounts{}
	for _, t := range targets {
		addSteps(steps, t, limits)
	}
	spells := rates.spellsOf(steps, step)
	slices.SortStableFunc(spells, func(a, b spell) int { return cmp.Compare(b.excess, a.excess) })
	var edges, middles []model.Time
	for _, s := range spells {
		edges = append(edges, slices.Compact([]model.Time{s.ends[0], s.ends[len(s.ends)-1]})...)
		middles = append(middles, s.ends[1:max(1, len(s.ends)-1)]...)
	}
	ranked := slices.Concat(edges, middles)
	for _, end := range ranked[:min(len(ranked), 2+len(steps)/closeLookEvery)] {
		worst = append(worst, stretch{end.Add(-step), end})
	}
	return worst
}

func (rates *missRates) spellsOf(steps map[model.Time]stepCounts, step time.Duration) (spells []spell) {
	*rates = (*rates)[max(0, len(*rates)-stepsRemembered):]
	ends := slices.Sorted(maps.Keys(steps))
	for _, end := range ends {
		*rates = append(*rates, steps[end].misses/max(1, steps[end].requests))
	}
	if len(ends) == 0 {
		return nil
	}
	usual := slices.Sorted(slices.Values(*rates))[len(*rates)/2]
	var last model.Time
	for _, end := range ends {
		// Twice the usual count, and three standard deviations of a Poisson count.
		expected := usual * steps[end].requests
		excess := steps[end].misses - (2*expected + 3*math.Sqrt(expected) + fewMisses)
		if excess <= 0 {
			continue
		}
		if end.Sub(last) > step {
			spells = append(spells, spell{})
		}
		open := &spells[len(spells)-1]
		open.ends, open.excess, last = append(open.ends, end), open.excess+excess, end
	}
	return spells
}

// addSteps adds a target's observations over each limit, and its responses that no finished request accounts for.
func addSteps(steps map[model.Time]stepCounts, t *target, limits map[source.Role]float64) {
	finished := bucketsAt(t, source.E2E, math.Inf(1))
	responses := slices.DeleteFunc(t.only(func(m meaning) bool { return m.is(source.Answered) }), func(s *series) bool {
		_, isRead := s.known.RoleOf(mapOf(s.labels))
		return !isRead
	})
	var observed, within []*series
	for role, limit := range limits {
		observed = append(observed, bucketsAt(t, role, math.Inf(1))...)
		within = append(within, bucketsAt(t, role, limit)...)
	}
	for i := 1; i < len(t.times); i++ {
		gain := func(all []*series) float64 { return max(0, total(all, t.times[i])-total(all, t.times[i-1])) }
		counts := steps[t.times[i]]
		counts.requests += gain(finished)
		counts.misses += max(0, gain(observed)-gain(within)) + max(0, gain(responses)-gain(finished))
		steps[t.times[i]] = counts
	}
}

// bucketsAt returns the buckets of a role's histograms that have the least bound at or above so many seconds.
func bucketsAt(t *target, role source.Role, seconds float64) []*series {
	buckets := t.only(func(m meaning) bool { return m.is(role) && m.part == bucket })
	least := math.Inf(1)
	for _, b := range buckets {
		if b.bound >= seconds*b.known.PerSecond {
			least = min(least, b.bound)
		}
	}
	return slices.DeleteFunc(buckets, func(b *series) bool { return b.bound != least })
}
