package compare

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/stats"
)

const (
	tailShare = 0.99
	// maxPlausibleRise is the change in a latency that the runs must be long enough to rule out.
	maxPlausibleRise = 0.5
	// maxObservedTailRise is the rise in a p99 that needs explaining, even where noise could.
	maxObservedTailRise = 1.0
)

// quantileOf keeps only the ranks that an interval can ask for, and so lets go of a long run's distribution.
func quantileOf(s stats.Series, d distribution, share float64) func(risk float64) stats.Interval {
	size := stats.QuantileSize(s, d.quantile, share)
	widest := stats.Share{Value: share, Size: size}.Interval(1 - leastRisk)
	near := d.between(widest.Lower, widest.Upper)
	return func(risk float64) stats.Interval { return stats.QuantileInterval(near.quantile, share, size, 1-risk) }
}

// percentile is nil for no values.
func percentile(s stats.Series, d distribution, share float64) *Estimate {
	if len(d) == 0 {
		return nil
	}
	quantile := quantileOf(s, d, share)
	return &Estimate{exactly(d.quantile(share)), func(risk float64) Range {
		interval := quantile(risk)
		return Range{max(0, interval.Lower), interval.Upper}
	}}
}

// median is percentile, but has an interval even for a run that is one long spell.
func median(s stats.Series, d distribution) *Estimate {
	byRank := percentile(s, d, 0.5)
	if byRank == nil || !math.IsInf(byRank.interval(risk).Upper, 1) {
		return byRank
	}
	ms := byRank.Value.Upper
	shift := stats.MeanOfSpells(middleHalf(logarithms(s)))
	return &Estimate{byRank.Value, func(risk float64) Range {
		interval := shift.Interval(1 - risk)
		return Range{max(0, ms+shifted(ms, interval.Lower-interval.Value)), ms + shifted(ms, interval.Upper-interval.Value)}
	}}
}

// latencySummary is one run's latencies of one criterion.
type latencySummary struct {
	median, p99 *Estimate
	curve       distribution
}

func summarize(s stats.Series) latencySummary {
	d := distributionOf(s)
	return latencySummary{median(s, d), percentile(s, d, tailShare), d.thinned()}
}

func (c *Comparison) addLatencies(r runs, criterion int) {
	before := summarize(r.before.latencies(criterion))
	after := summarize(r.after.latencies(criterion))
	if before.median == nil && after.median == nil {
		return // If that leaves requests unjudged, attainment shows it.
	}
	limit := c.Policy.Criteria[criterion]
	median := &Figure{Name: limit.Key.String() + " median", Unit: Milliseconds, Old: before.median, New: after.median, criterion: limit.Key}
	p99 := &Figure{Name: limit.Key.String() + " p99", Unit: Milliseconds, Old: before.p99, New: after.p99, criterion: limit.Key, isP99: true}
	if median.hasBoth() {
		median.LikeForLike, p99.LikeForLike = r.latencyChanges(criterion, median.Old.Value.Upper, p99.Old.Value.Upper)
		for _, f := range []*Figure{median, p99} {
			f.tolerated = c.Tolerance * f.Old.Value.Upper
			f.maxPlausibleHarm = maxPlausibleRise * f.Old.Value.Upper
		}
		p99.maxObservedHarm = maxObservedTailRise * p99.Old.Value.Upper
	}
	c.Figures = append(c.Figures, median, p99)
	c.overlays = append(c.overlays, overlay{limit, before.curve, after.curve})
}
