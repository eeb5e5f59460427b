package compare

import (
	"cmp"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/stats"
)

const (
	// risk is the chance that an interval does not hold.
	risk = 0.05
	// leastRisk is the smallest part of it that one of many figures is given.
	leastRisk = 1e-7
)

// Range is the values from Lower to Upper, which may be infinite.
type Range struct{ Lower, Upper float64 }

func exactly(v float64) Range { return Range{v, v} }

func (r Range) negated() Range { return Range{-r.Upper, -r.Lower} }

func (r Range) minus(o Range) Range { return Range{r.Lower - o.Upper, r.Upper - o.Lower} }

func (r Range) hull(o Range) Range { return Range{min(r.Lower, o.Lower), max(r.Upper, o.Upper)} }

// Estimate is one side of a figure, or its change.
type Estimate struct {
	// Value is what the run had. It is wider than a point where some requests are unknown.
	Value Range
	// interval adds the noise.
	interval func(risk float64) Range
}

// change is new less old, for independent runs. It is nil if either is.
func change(before, after *Estimate) *Estimate {
	if before == nil || after == nil {
		return nil
	}
	return &Estimate{after.Value.minus(before.Value), func(risk float64) Range {
		was := before.interval(risk)
		is := after.interval(risk)
		at := func(value float64, noisy Range) stats.Interval {
			return stats.Interval{Value: value, Lower: noisy.Lower, Upper: noisy.Upper}
		}
		return Range{
			at(after.Value.Lower, is).Minus(at(before.Value.Upper, was)).Lower,
			at(after.Value.Upper, is).Minus(at(before.Value.Lower, was)).Upper,
		}
	}}
}

// Unit is what a figure is measured in.
type Unit string

// The units.
const (
	Share        Unit = "share"
	Milliseconds Unit = "ms"
)

// Figure is one number of both runs.
type Figure struct {
	Name string
	Unit Unit
	// Old and New are nil where a run does not have the figure, and then there is no change.
	Old, New *Estimate
	// Change is new less old, and ChangeInterval adds the noise.
	Change, ChangeInterval Range
	// LikeForLike is the change with the luck of the arrivals taken out, where that can be done. The verdict then rests on it.
	LikeForLike *Estimate
	// LikeForLikeInterval adds its noise.
	LikeForLikeInterval Range
	Verdict             Verdict
	// Why explains an unknown verdict.
	Why string

	// criterion is what a latency is of, and target what an attainment is held to.
	criterion      policy.Key
	target         float64
	higherIsBetter bool
	// tolerated is the harm that does not count.
	tolerated float64
	// For the verdict same, the harm seen must be within maxObservedHarm, and its interval within maxPlausibleHarm.
	maxObservedHarm, maxPlausibleHarm float64
	// withoutStopButtons is the change that must meet those two, where stop buttons would blur it.
	withoutStopButtons *Estimate
	// ignoresNoise marks a change that counts whatever its noise.
	ignoresNoise bool
	// isP99 marks a figure that few runs are long enough to settle. Its noise alone does not hold up the verdict.
	isP99 bool
}

func (f *Figure) hasBoth() bool { return f.Old != nil && f.New != nil }

// harm turns a change so that more is worse.
func (f *Figure) harm(change Range) Range {
	if f.higherIsBetter {
		return change.negated()
	}
	return change
}

// judge sets the verdict, and tells whether it keeps the runs from being called the same or better.
func (f *Figure) judge(risk float64) (blocks bool) {
	if !f.hasBoth() {
		f.Verdict, f.Why = Unknown, "it is not known for both runs"
		return true
	}
	f.Change = f.New.Value.minus(f.Old.Value)
	f.LikeForLikeInterval = f.decisive().interval(risk)
	f.ChangeInterval = f.LikeForLikeInterval.hull(f.Change)
	if f.Verdict = f.moved(risk); f.Verdict != Same {
		return false
	}
	return f.ruleOutHarm(cmp.Or(f.withoutStopButtons, f.decisive()), risk)
}

func (f *Figure) decisive() *Estimate { return cmp.Or(f.LikeForLike, change(f.Old, f.New)) }

// moved is Worse or Better for a change beyond both its noise and the tolerance, and otherwise Same.
func (f *Figure) moved(risk float64) Verdict {
	if !f.hasBoth() {
		return Same
	}
	seen := f.harm(f.decisive().Value)
	possible := f.harm(f.decisive().interval(risk))
	if f.ignoresNoise {
		possible = seen
	}
	switch {
	case possible.Lower > 0 && seen.Lower > f.tolerated:
		return Worse
	case possible.Upper < 0 && seen.Upper < -f.tolerated:
		return Better
	default:
		return Same
	}
}

// ruleOutHarm decides between same and unknown.
func (f *Figure) ruleOutHarm(change *Estimate, risk float64) (blocks bool) {
	seen := f.harm(change.Value)
	possible := f.harm(change.interval(risk))
	maxSeen := max(f.maxObservedHarm, f.tolerated)
	f.Verdict = Unknown
	switch {
	case seen.Lower > maxSeen:
		f.Why = "it looks worse, but noise could explain that: record longer runs"
	case seen.Upper > maxSeen:
		f.Why = "requests with an unknown outcome could hide a change"
	case possible.Upper > max(f.maxPlausibleHarm, f.tolerated):
		f.Why = "there are too few requests to rule out a large change"
		return !f.isP99
	default:
		f.Verdict = Same
	}
	return f.Verdict == Unknown
}
