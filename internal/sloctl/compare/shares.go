package compare

import (
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/stats"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// maxPlausibleFall is the change in a share that the runs must be long enough to rule out.
	maxPlausibleFall = 0.1
	// leastBudget stands in for a miss budget that is smaller, where there is no target.
	leastBudget = 0.01
	// collapse is the share of lost requests that is not put down to one unlucky spell, if the other run lost next to none.
	collapse = 0.25
)

// The names of the shares. With underscores for spaces, they are the JSON's keys.
const (
	attainmentName = "attainment"
	offeredName    = "offered attainment"
	lostName       = "lost requests"
	outageName     = "outage"
)

func share(b tally.Bounds, found bool, sizes ...stats.SampleSize) *Estimate {
	if !found {
		return nil
	}
	if b.NoLower {
		b.Lower = 0
	}
	return &Estimate{Range{b.Lower, b.Upper}, func(risk float64) Range {
		interval := Range{b.Lower, b.Upper}
		for _, size := range sizes {
			interval = interval.hull(Range{
				stats.Share{Value: b.Lower, Size: size}.Interval(1 - risk).Lower,
				stats.Share{Value: b.Upper, Size: size}.Interval(1 - risk).Upper,
			})
		}
		return interval
	}}
}

// lossSize is how much the run tells about a share of lost requests. They come in spells, which only the scrapes place in time.
func (s side) lossSize(withStopped bool) stats.SampleSize {
	if s.Engines == nil {
		return stats.SampleSize{}
	}
	if s.EngineTimeline == nil { // The spells of this group's misses stand in for those of its losses.
		return stats.EffectiveSize(s.misses())
	}
	finished := s.Timeline.Moments()
	scraped := s.EngineTimeline.Moments()
	if len(finished) == 0 || len(scraped) == 0 {
		return stats.Independent(s.Engines.Offered())
	}
	start := min(finished[0].Start, scraped[0].Start)
	end := max(finished[len(finished)-1].Start, scraped[len(scraped)-1].Start)
	var lost, offered []float64
	for _, m := range eval.Bin(slices.Concat(finished, scraped), start, (end-start)/int64(len(scraped))+1, len(scraped)) {
		if !withStopped {
			m.Lost = max(0, m.Lost-m.Stopped)
		}
		lost = append(lost, m.Lost)
		offered = append(offered, m.Lost+m.Met+m.Unknown+m.Missed)
	}
	return stats.SizeOfCounts(lost, offered)
}

// attainment is of the requests that were seen one by one.
func (s side) attainment() *Estimate {
	bounds, found := s.Attainment()
	return share(bounds, found && s.Population != eval.EngineMetrics, stats.EffectiveSize(s.misses()))
}

// offeredAttainment has the noise of the misses or of the losses, whichever is more.
func (s side) offeredAttainment(ignoreStopped bool) *Estimate {
	e := *s.Evaluation
	e.IgnoreStopped = ignoreStopped
	bounds, found := e.OfferedAttainment()
	return share(bounds, found, stats.EffectiveSize(s.misses()), s.lossSize(!ignoreStopped))
}

// lost is the share of the offered requests that were abandoned or rejected.
// A run that lost next to none shows nothing of the spells in which losses come, so it also takes the noise of the others given.
func (s side) lost(ignoreStopped bool, others ...side) *Estimate {
	abandoned, known := s.Abandoned()
	if s.Engines == nil || s.Engines.Offered() == 0 {
		return nil
	}
	offered := s.Engines.Offered()
	if stopped, _ := s.Stopped(); ignoreStopped && stopped < offered {
		offered -= stopped
		abandoned -= stopped
	}
	lost := min(1, (abandoned+s.Engines.With(tally.Rejected))/offered)
	sizes := []stats.SampleSize{s.lossSize(!ignoreStopped)}
	for _, other := range others {
		if lost < leastBudget && other.Engines != nil {
			sizes = append(sizes, other.lossSize(!ignoreStopped))
		}
	}
	return share(tally.Bounds{Lower: lost, Upper: lost}, known || lost > 0, sizes...)
}

func collapsed(before, after *Estimate) bool {
	if before == nil || after == nil {
		return false
	}
	both := before.Value.hull(after.Value)
	return both.Lower < leastBudget && both.Upper > collapse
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
func (c *Comparison) shareFigures(r runs, speedChanged bool) []*Figure {
	before, after := r.before, r.after
	attainment := c.shareFigure(attainmentName, before.attainment(), after.attainment())
	if r.paired && attainment.hasBoth() {
		attainment.LikeForLike = r.pairedAttainmentChange(attainment.New.Value.minus(attainment.Old.Value), speedChanged)
	}
	figures := []*Figure{attainment}

	offered := c.shareFigure(offeredName, before.offeredAttainment(before.IgnoreStopped), after.offeredAttainment(after.IgnoreStopped))
	offered.withoutStopButtons = change(before.offeredAttainment(true), after.offeredAttainment(true))
	lost := c.shareFigure(lostName, before.lost(before.IgnoreStopped, after), after.lost(after.IgnoreStopped, before))
	lost.withoutStopButtons = change(before.lost(true), after.lost(true))
	lost.ignoresNoise = collapsed(lost.Old, lost.New)
	lost.higherIsBetter = false
	lost.maxObservedHarm = 0
	for _, f := range []*Figure{offered, lost} {
		if f.Old != nil || f.New != nil {
			figures = append(figures, f)
		}
	}

	if outage := c.shareFigure(outageName, before.outage(), after.outage()); outage.Old.Value.Upper+outage.New.Value.Upper > 0 {
		outage.higherIsBetter = false
		outage.tolerated = c.Tolerance * outage.Old.Value.Upper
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

func (c *Comparison) shareFigure(name string, before, after *Estimate) *Figure {
	f := &Figure{
		Name: name, Unit: Share, Old: before, New: after, target: c.Policy.Target,
		higherIsBetter: true, tolerated: c.Tolerance * c.budget(), maxObservedHarm: c.budget(), maxPlausibleHarm: maxPlausibleFall,
	}
	if c.Policy.Target == 0 {
		f.maxObservedHarm = max(c.budget(), leastBudget)
	}
	return f
}
