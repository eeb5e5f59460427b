package stats

import "math"

// Estimate is a figure whose error follows Student's t. StdErr is infinite where the series is too short to tell.
type Estimate struct{ Value, StdErr, DegreesOfFreedom float64 }

// Mean returns the weighted mean. For paired runs, give it the series of their differences.
func Mean(s Series) Estimate { return summarize(s).estimate() }

func (s summary) estimate() Estimate {
	if s.size.TooShort() {
		return Estimate{Value: s.mean, StdErr: math.Inf(1)}
	}
	return Estimate{s.mean, math.Sqrt(s.variance / s.size.Effective), s.size.DegreesOfFreedom}
}

// TooShort tells that the estimate has no interval.
func (e Estimate) TooShort() bool { return math.IsInf(e.StdErr, 1) }

// Interval returns the confidence interval.
func (e Estimate) Interval(confidence float64) Interval {
	if e.TooShort() {
		return unbounded(e.Value)
	}
	margin := e.StdErr * criticalValue(confidence, e.DegreesOfFreedom)
	return Interval{e.Value, e.Value - margin, e.Value + margin}
}

// PValueAbove returns the chance of an estimate this high or higher, if the true figure were the given one.
func (e Estimate) PValueAbove(truth float64) float64 {
	if e.TooShort() || (e.StdErr == 0 && e.Value == truth) {
		return 1
	}
	return studentsT(e.DegreesOfFreedom).CDF((truth - e.Value) / e.StdErr)
}

// Minus returns the difference of two independent estimates, with Welch's degrees of freedom.
func (e Estimate) Minus(o Estimate) Estimate {
	difference := Estimate{Value: e.Value - o.Value, StdErr: math.Hypot(e.StdErr, o.StdErr)}
	switch {
	case difference.TooShort():
	case difference.StdErr == 0:
		difference.DegreesOfFreedom = math.Inf(1)
	default:
		doubt := func(part Estimate) float64 { return math.Pow(part.StdErr/difference.StdErr, 4) / part.DegreesOfFreedom }
		difference.DegreesOfFreedom = 1 / (doubt(e) + doubt(o))
	}
	return difference
}
