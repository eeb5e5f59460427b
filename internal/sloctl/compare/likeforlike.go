package compare

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/stats"
)

// runs are the two sides, and what it takes to compare like with like.
type runs struct {
	before, after          side
	oldDemands, newDemands []demand
	paired                 bool
}

func newRuns(before, after side) runs {
	usual := usualRequestOf(before, after)
	return runs{before, after, before.demands(usual), after.demands(usual), sameArrivals(before, after)}
}

// atEqualDemand returns both runs' values less what demand explains, and the factor that this adds to a change's standard error.
func (r runs) atEqualDemand(before, after stats.Series) (was, is stats.Series, widening float64) {
	oldMoments := momentsOf(before, r.oldDemands)
	newMoments := momentsOf(after, r.newDemands)
	oldToCentre := newAdjustment(oldMoments, newMoments)
	newToCentre := newAdjustment(newMoments, oldMoments)
	return oldToCentre.apply(before, r.oldDemands), newToCentre.apply(after, r.newDemands), max(oldToCentre.widening, newToCentre.widening)
}

// meanChange is new less old. Twins share the luck of their arrivals, so only their differences count as noise.
func (r runs) meanChange(before, after stats.Series) stats.SpellMean {
	if r.paired {
		return stats.MeanOfSpells(differences(before, after))
	}
	return stats.MeanOfSpells(after).Minus(stats.MeanOfSpells(before))
}

// logarithms turn a slowdown into a shift. The added millisecond keeps a wait of next to nothing from counting as a large ratio.
func logarithms(ms stats.Series) stats.Series {
	return mapped(ms, func(_ int, value float64) float64 { return math.Log1p(value) })
}

// shifted is the change in a latency whose logarithm is shifted.
func shifted(ms, shift float64) float64 {
	if math.IsInf(shift, 0) {
		return shift
	}
	return max(-ms, (1+ms)*math.Expm1(shift))
}

// middleHalf returns a series whose mean is that of the values between the quartiles, and has the same noise.
// That mean ignores the tail as a median does, and unlike a median it can be paired.
func middleHalf(s stats.Series) stats.Series {
	d := distributionOf(s)
	lower := d.quantile(0.25)
	upper := d.quantile(0.75)
	return mapped(s, func(_ int, value float64) float64 { return 2*min(max(value, lower), upper) - (lower+upper)/2 })
}

// latencyChanges are those of the median and the p99 at equal demand, in milliseconds from the old run's.
func (r runs) latencyChanges(criterion int, oldMedian, oldP99 float64) (median, p99 *Estimate) {
	was, is, widening := r.atEqualDemand(logarithms(r.before.latencies(criterion)), logarithms(r.after.latencies(criterion)))
	shift := r.meanChange(middleHalf(was), middleHalf(is)).Widened(widening)
	median = shiftFrom(oldMedian, func(risk float64) stats.Interval { return shift.Interval(1 - risk) })
	oldTail := quantileOf(was, distributionOf(was), tailShare)
	newTail := quantileOf(is, distributionOf(is), tailShare)
	p99 = shiftFrom(oldP99, func(risk float64) stats.Interval { return newTail(risk).Minus(oldTail(risk)) })
	return median, p99
}

func shiftFrom(ms float64, shift func(risk float64) stats.Interval) *Estimate {
	return &Estimate{exactly(shifted(ms, shift(risk).Value)), func(risk float64) Range {
		interval := shift(risk)
		return Range{shifted(ms, interval.Lower), shifted(ms, interval.Upper)}
	}}
}

// pairedAttainmentChange takes its noise from the twins whose outcomes differ.
// A lasting change of speed flips outcomes wherever the load is near a limit. The schedule makes those spells, so they are not noise.
func (r runs) pairedAttainmentChange(change Range, speedChanged bool) *Estimate {
	newMisses := func(from, to side) stats.Share {
		share := stats.ShareOf(differences(from.misses(), to.misses()).Over(0))
		if speedChanged {
			share.Size = stats.Independent(share.Size.Count)
		}
		return share
	}
	gained := newMisses(r.after, r.before)
	lost := newMisses(r.before, r.after)
	return &Estimate{change, func(risk float64) Range {
		net := gained.Interval(1 - risk).Minus(lost.Interval(1 - risk))
		return Range{change.Lower - (net.Value - net.Lower), change.Upper + (net.Upper - net.Value)}
	}}
}
