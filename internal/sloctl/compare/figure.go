package compare

import "math"

// risk is the chance that an interval does not hold.
const risk = 0.05

// Range is the values from Lower to Upper, which may be infinite.
type Range struct{ Lower, Upper float64 }

func exactly(v float64) Range { return Range{v, v} }

func (r Range) negated() Range { return Range{-r.Upper, -r.Lower} }

// Estimate is one side of a figure.
type Estimate struct {
	// Value is what the run had. It is wider than a point where some requests are unknown.
	Value Range
	// interval adds the noise.
	interval func(risk float64) Range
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
	Verdict                Verdict
	// Why explains an unknown verdict.
	Why string

	higherIsBetter bool
	// tolerated is the harm that does not count.
	tolerated float64
	// For the verdict same, the harm seen must be within suspicious, and its interval within gross.
	suspicious, gross float64
	// tail marks a figure that few runs are long enough to settle. Its noise alone does not hold up the verdict.
	tail bool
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
	before, after := f.Old.Value, f.New.Value
	noisyBefore, noisyAfter := f.Old.interval(risk), f.New.interval(risk)
	f.Change = Range{after.Lower - before.Upper, after.Upper - before.Lower}
	// The runs are independent, so their margins add as squares (Newcombe's method).
	f.ChangeInterval = Range{
		f.Change.Lower - math.Hypot(after.Lower-noisyAfter.Lower, noisyBefore.Upper-before.Upper),
		f.Change.Upper + math.Hypot(noisyAfter.Upper-after.Upper, before.Lower-noisyBefore.Lower),
	}
	seen, possible := f.harm(f.Change), f.harm(f.ChangeInterval)
	switch {
	case possible.Lower > 0 && seen.Lower > f.tolerated:
		f.Verdict = Worse
	case possible.Upper < 0 && seen.Upper < -f.tolerated:
		f.Verdict = Better
	case seen.Upper > max(f.suspicious, f.tolerated):
		f.Verdict, f.Why = Unknown, "it looks worse, but noise could explain that: record longer runs"
		if seen.Lower <= max(f.suspicious, f.tolerated) {
			f.Why = "requests with an unknown outcome could hide a change"
		}
		return true
	case possible.Upper > max(f.gross, f.tolerated):
		f.Verdict, f.Why = Unknown, "there are too few requests to rule out a large change"
		return !f.tail
	default:
		f.Verdict = Same
	}
	return false
}
