package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// grossShare and grossLatency are the changes that the runs must be long enough to rule out.
	grossShare, grossLatency = 0.1, 0.5
	// suspiciousTail is the rise in a p99 that needs explaining, even where noise could.
	suspiciousTail = 1.0
	// leastSuspicious stands in for a miss budget that is smaller, where there is no target.
	leastSuspicious = 0.01
	// fewMisses are too few to show whether misses come in bursts.
	fewMisses = 10
)

// side is one run's part of a comparison.
type side struct {
	*eval.Evaluation
	// order has the samples' indexes by arrival.
	order []int
}

func newSide(e *eval.Evaluation) side {
	requests := e.Samples.Requests
	order := make([]int, len(requests))
	for i := range order {
		order[i] = i
	}
	arrival := func(i int) int64 { return cmp.Or(requests[i].Start, requests[i].End) }
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(arrival(a), arrival(b)), cmp.Compare(a, b)) })
	return side{e, order}
}

// series leaves out the requests whose value is NaN.
func (s side) series(value func(i int, r *eval.Sample) float32) series {
	points := make(series, 0, len(s.order))
	for _, i := range s.order {
		r := &s.Samples.Requests[i]
		if v := value(i, r); !math.IsNaN(float64(v)) {
			points = append(points, point{min(v, math.MaxFloat32), r.Weight})
		}
	}
	return points
}

func (s side) latencies(criterion int) series {
	return s.series(func(i int, r *eval.Sample) float32 {
		if r.Failed {
			return float32(math.NaN())
		}
		return s.Samples.Latencies[criterion][i]
	})
}

// misses returns their evidence, and whether there are enough of both outcomes to trust it.
func (s side) misses() (e evidence, enough bool) {
	var missed int
	outcomes := s.series(func(_ int, r *eval.Sample) float32 {
		if r.Outcome == judge.Met {
			return 0
		}
		missed++
		return 1
	})
	return outcomes.evidence(0), min(missed, len(outcomes)-missed) >= fewMisses
}

func (e evidence) share(b tally.Bounds, found bool) *Estimate {
	if !found {
		return nil
	}
	if b.NoLower {
		b.Lower = 0
	}
	return &Estimate{Range{b.Lower, b.Upper}, func(risk float64) Range {
		n := e.independent(risk)
		return Range{shareInterval(b.Lower, n, risk).Lower, shareInterval(b.Upper, n, risk).Upper}
	}}
}

// attainment is of the requests that were seen one by one.
func (s side) attainment() (tally.Bounds, bool) {
	share, found := s.Attainment()
	return share, found && s.Population != eval.EngineMetrics
}

// lost includes stop buttons, unless they are ignored: the same clients leave more often only for a reason.
// Lost requests have no place in the order of arrival, so they are taken as independent.
func (s side) lost() *Estimate {
	abandoned, known := s.Abandoned()
	if s.Engines == nil || s.Engines.Offered() == 0 {
		return nil
	}
	offered := s.Engines.Offered()
	if stopped, _ := s.Stopped(); s.IgnoreStopped && stopped < offered {
		offered -= stopped
		abandoned -= stopped
	}
	share := min(1, (abandoned+s.Engines.With(tally.Rejected))/offered)
	return evidence{requests: offered, alike: 1}.share(tally.Bounds{Lower: share, Upper: share}, known || share > 0)
}

// outage has no noise: a crash is not put down to chance.
func (s side) outage() *Estimate {
	var share Range
	if s.Engines != nil {
		share = exactly(s.Engines.OutageShare())
	}
	return &Estimate{share, func(float64) Range { return share }}
}

// shareFigures are attainment and, where there are scrapes, what the spans leave out.
func (c *Comparison) shareFigures(before, after side) []*Figure {
	oldMisses, oldEnough := before.misses()
	newMisses, newEnough := after.misses()
	if !oldEnough {
		oldMisses.alike = max(oldMisses.alike, newMisses.alike)
	}
	if !newEnough {
		newMisses.alike = max(oldMisses.alike, newMisses.alike)
	}
	budget, tolerance := c.budget(), c.Tolerance
	suspicious := budget
	if c.Policy.Target == 0 {
		suspicious = max(budget, leastSuspicious)
	}
	figure := func(name string, before, after *Estimate) *Figure {
		return &Figure{Name: name, Unit: Share, Old: before, New: after, higherIsBetter: true, tolerated: tolerance * budget, suspicious: suspicious, gross: grossShare}
	}
	figures := []*Figure{figure("attainment", oldMisses.share(before.attainment()), newMisses.share(after.attainment()))}
	offered := figure("offered attainment", oldMisses.share(before.OfferedAttainment()), newMisses.share(after.OfferedAttainment()))
	if offered.Old != nil || offered.New != nil {
		figures = append(figures, offered)
	}
	if lost := figure("lost requests", before.lost(), after.lost()); lost.Old != nil || lost.New != nil {
		lost.higherIsBetter, lost.suspicious = false, 0
		figures = append(figures, lost)
	}
	if outage := figure("outage", before.outage(), after.outage()); outage.Old.Value.Upper+outage.New.Value.Upper > 0 {
		outage.higherIsBetter, outage.tolerated = false, tolerance*outage.Old.Value.Upper
		if before.Engines == nil {
			outage.Old = nil
		}
		if after.Engines == nil {
			outage.New = nil
		}
		figures = append(figures, outage)
	}
	return figures
}

// percentiles returns the median and the p99, or nil for no values.
func percentiles(s series, d distribution) (median, p99 *Estimate) {
	if len(s) == 0 {
		return nil, nil
	}
	estimate := func(share float64, e evidence) *Estimate {
		return &Estimate{exactly(float64(d.quantile(share))), func(risk float64) Range { return d.quantileInterval(share, e.independent(risk), risk) }}
	}
	// The slowest hundredth may be too few to show their bursts, which the slowest tenth then do.
	tail := s.evidence(d.quantile(0.99))
	if tenth := s.evidence(d.quantile(0.9)); tenth.alike > tail.alike {
		tail = tenth
	}
	return estimate(0.5, s.evidence(d.quantile(0.5))), estimate(0.99, tail)
}

func (c *Comparison) addLatencies(before, after side, criterion int) {
	oldSeries, newSeries := before.latencies(criterion), after.latencies(criterion)
	if len(oldSeries)+len(newSeries) == 0 {
		return // If that leaves requests unjudged, attainment shows it.
	}
	oldSorted, newSorted := oldSeries.sorted(), newSeries.sorted()
	limit := c.Policy.Criteria[criterion]
	median := &Figure{Name: limit.Key.String() + " median", Unit: Milliseconds}
	p99 := &Figure{Name: limit.Key.String() + " p99", Unit: Milliseconds, tail: true}
	median.Old, p99.Old = percentiles(oldSeries, oldSorted)
	median.New, p99.New = percentiles(newSeries, newSorted)
	if median.Old != nil {
		median.tolerated, median.gross = c.Tolerance*median.Old.Value.Upper, grossLatency*median.Old.Value.Upper
		p99.tolerated, p99.gross = c.Tolerance*p99.Old.Value.Upper, grossLatency*p99.Old.Value.Upper
		p99.suspicious = suspiciousTail * p99.Old.Value.Upper
	}
	c.Figures = append(c.Figures, median, p99)
	c.overlays = append(c.overlays, overlay{limit, oldSorted, newSorted})
}
