package explain

import (
	"math/bits"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/stats"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// InFlight is the number of requests that the engine had when one arrived.
	InFlight = "slo.in_flight"
	// MeanInFlight is the number of other requests that the engine had, on average, while it served one.
	MeanInFlight = "slo.mean_in_flight"

	// One overload is one coincidence, which no test can make as unlikely as a suspect otherwise needs to be.
	// So load is also named at the chance of a single overload, where it makes a plain difference.
	plainDifference        = 0.5
	chanceOfSingleOverload = 0.1
)

var beforeFirstToken = []policy.Key{policy.ClientTTFT, policy.ClientTTFTFromIntended, policy.ServerQueue, policy.ServerTTFT}

type loadMeasure struct {
	name string
	of   func(r *row) uint16
}

// loadMeasureFor goes by the criterion that failed most. A first token waits for the requests ahead of it,
// but the later tokens share each step with whatever has arrived since.
func loadMeasureFor(counts tally.Requests, gauge Gauge) loadMeasure {
	criteria, worst := counts.Columns.Policy.Criteria, 0
	for i := range criteria {
		if counts.Criterion(i, judge.Fail) > counts.Criterion(worst, judge.Fail) {
			worst = i
		}
	}
	if counts.Criterion(worst, judge.Fail) == 0 || slices.Contains(beforeFirstToken, criteria[worst].Key) {
		return loadMeasure{InFlight, func(r *row) uint16 { return max(r.loadAtArrival, wholeLoad(gauge.at(r.start))) }}
	}
	return loadMeasure{MeanInFlight, func(r *row) uint16 {
		const itself = 1
		return max(r.loadDuringLife, wholeLoad(gauge.at(r.start+(r.end-r.start)/2)-itself))
	}}
}

// loadSuspect tests the misses' mean load, which is one question, and only then picks the boundary that shows it best.
// It never names a low load: lost requests have no span, so an engine that is losing them looks idle.
func (s *search) loadSuspect(load loadMeasure) (Suspect, bool) {
	suspect, oneByOne := s.clearestLoadBoundary(load)
	if suspect.difference() < minDifference || oneByOne > falseAlarmsOfLoad {
		return Suspect{}, false
	}
	throughout, inBursts := s.loadChances(load)
	plain := suspect.difference() >= plainDifference && inBursts <= chanceOfSingleOverload
	return suspect, plain || min(throughout, inBursts) <= falseAlarmsOfLoad
}

// clearestLoadBoundary returns the power of two that best parts the misses from the others,
// and the chance that any would part them so well if the requests were independent.
func (s *search) clearestLoadBoundary(load loadMeasure) (best Suspect, oneByOne float64) {
	var starts []int
	for i := range maxValues {
		starts = append(starts, 1<<i/2)
	}
	t, _ := s.tabulate(func(row uint32) uint8 {
		if r := &s.rows[row]; r.engine != 0 {
			return uint8(bits.Len16(load.of(r)) + 1)
		}
		return 0
	})
	seen := t.seen()
	for i := 1; i < len(seen); i++ {
		above, most := seen[i], seen[len(seen)-1]
		_, with := t.sum(above, most)
		suspect := Suspect{
			Attribute: load.name, Value: rangeLabel(starts, above, most), AtLeast: starts[above-1],
			OfMisses: with.missed / s.total.missed, OfOthers: with.met / s.total.met,
		}
		if suspect.difference() > best.difference() {
			best = suspect
			oneByOne = t.chanceOneByOne(above, most, 1) * float64(len(seen)-1)
		}
	}
	return best, oneByOne
}

// loadChances are how likely the misses' load would be this high by chance: going by the whole run, and by shifts of the misses.
func (s *search) loadChances(load loadMeasure) (throughout, inBursts float64) {
	loads := stats.Series{Len: len(s.order), At: func(position int) (float64, float64) {
		r, _ := s.at(position)
		if r.engine == 0 {
			return 0, 0
		}
		return float64(load.of(r)), float64(r.weight)
	}}
	meanLoad := stats.Mean(loads).Value
	missShare := s.total.missed / (s.total.missed + s.total.met)
	covariance := stats.Mean(stats.Series{Len: loads.Len, At: func(position int) (float64, float64) {
		value, weight := loads.At(position)
		if _, missed := s.at(position); missed {
			return (value - meanLoad) * (1 - missShare), weight
		}
		return (value - meanLoad) * -missShare, weight
	}})
	scores := make([]float64, min(shifts, loads.Len))
	for step := range scores {
		shift := step * loads.Len / len(scores)
		for _, position := range s.misses {
			if value, weight := loads.At((position + shift) % loads.Len); weight > 0 {
				scores[step] += value - meanLoad
			}
		}
	}
	return covariance.PValueAbove(0), chanceOfShift(scores, scores[0])
}
