package compare

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// widestSized is the ratio between the ends of a like-for-like latency beyond which its size is not shown.
// Under overload a queue grows with time and not with load, so the fit may be out by many times, and its interval is that wide.
const widestSized = 2

// format writes one run's value. A share is never rounded across the target, or to none.
func (f *Figure) format(r Range) string {
	switch {
	case f.Unit == Milliseconds:
		return latency(r.Upper) + " ms"
	case f.higherIsBetter:
		return view.Attainment(tally.Bounds{Lower: r.Lower, Upper: r.Upper}, f.target)
	default:
		return numbers.PercentWhere(r.Upper, func(share float64) bool { return share > 0 })
	}
}

func latency(ms float64) string {
	if math.Abs(ms) < 10 {
		return numbers.Decimals(ms, 3)
	}
	return numbers.Decimals(ms, 1)
}

// scale turns a change into the number that changeUnit follows.
func (f *Figure) scale() float64 {
	switch {
	case f.Unit == Share:
		return 100
	case f.Old.Value.Upper > 0:
		return 100 / f.Old.Value.Upper
	default:
		return 1
	}
}

func (f *Figure) changeUnit() string {
	switch {
	case f.Unit == Share:
		return " points"
	case f.Old.Value.Upper > 0:
		return "%"
	default:
		return " ms"
	}
}

// sizeOf has enough digits to stay on its side of the tolerance and, where the figure moved, of zero.
func (f *Figure) sizeOf(change float64, places int) string {
	size, tolerated := math.Abs(change)*f.scale(), f.tolerated*f.scale()
	const roundingError = 1e-9
	counts := func(size float64) bool { return size > tolerated*(1+roundingError) }
	return numbers.DecimalsWhere(size, places, func(written float64) bool {
		return counts(written) == counts(size) && (written > 0 || size == 0 || !f.Verdict.isChange())
	})
}

func (f *Figure) signed(change float64) string {
	if f.Unit == Milliseconds {
		change = max(change, -f.Old.Value.Upper) // No latency falls below 0.
	}
	switch size := f.sizeOf(change, 1); {
	case size == "0":
		return size
	case change < 0:
		return "-" + size
	default:
		return "+" + size
	}
}

func (f *Figure) formatChange(r Range) string {
	switch {
	case math.IsInf(r.Lower, 0) && math.IsInf(r.Upper, 0):
		return "too noisy to tell"
	case math.IsInf(r.Upper, 0):
		return "at least " + f.signed(r.Lower) + f.changeUnit()
	case math.IsInf(r.Lower, 0):
		return "at most " + f.signed(r.Upper) + f.changeUnit()
	default:
		return numbers.Between(tally.Bounds{Lower: r.Lower, Upper: r.Upper}, f.signed) + f.changeUnit()
	}
}

func (f *Figure) withInterval(change, interval Range) string {
	if interval == change {
		return f.formatChange(change)
	}
	return f.formatChange(change) + " [" + f.formatChange(interval) + "]"
}

// likeForLikeBound is all that can be said of a like-for-like latency whose size is in doubt: the end of its interval
// that shows a rise, or that rules out a large one. It is "" where the size can be given.
func (f *Figure) likeForLikeBound() string {
	was, interval := f.Old.Value.Upper, f.LikeForLikeInterval
	if f.Unit == Share || was+interval.Upper <= widestSized*(was+interval.Lower) {
		return ""
	}
	bound := Range{math.Inf(-1), math.Inf(1)}
	if interval.Lower > 0 {
		bound.Lower = interval.Lower
	} else if interval.Upper <= max(f.maxPlausibleHarm, f.tolerated) {
		bound.Upper = interval.Upper
	}
	return f.formatChange(bound)
}
