package compare

import (
	"cmp"
	"math"
	"slices"
)

// Overall returns the comparison that decides for all.
func Overall(comparisons []*Comparison) *Comparison { return slices.MinFunc(comparisons, worstFirst) }

// worstFirst orders by verdict, and then by the change that led to it.
func worstFirst(a, b *Comparison) int {
	if a.Verdict != b.Verdict || a.mainFigure() == nil {
		return cmp.Compare(b.Verdict, a.Verdict)
	}
	return byWeight(b.mainFigure(), a.mainFigure())
}

// mainFigure is the one that best shows a verdict of worse or better, and nil for the other verdicts.
func (c *Comparison) mainFigure() *Figure {
	if !c.Verdict.isChange() {
		return nil
	}
	return slices.MaxFunc(slices.DeleteFunc(slices.Clone(c.Figures), func(f *Figure) bool { return f.Verdict != c.Verdict }), byWeight)
}

// byWeight ranks a share of requests above a median latency, and that above a p99. Then the larger change ranks higher.
func byWeight(a, b *Figure) int {
	kind := func(f *Figure) int {
		switch {
		case f.Unit == Share:
			return 2
		case f.isP99:
			return 0
		default:
			return 1
		}
	}
	size := func(f *Figure) float64 { return math.Abs(f.leastChange()) * f.scale() }
	return cmp.Or(cmp.Compare(kind(a), kind(b)), cmp.Compare(size(a), size(b)))
}

// leastChange is the end of the measured change that least supports the verdict.
func (f *Figure) leastChange() float64 {
	if f.rose() {
		return f.Change.Lower
	}
	return f.Change.Upper
}

// rose tells the direction of a figure that is worse or better.
func (f *Figure) rose() bool { return (f.Verdict == Worse) != f.higherIsBetter }
