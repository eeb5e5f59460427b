package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// stretches is how many sums a series is reduced to. Only its slow waves matter, and those survive the summing.
	stretches = 256
	// fewestEffective is the size under which a series is one or two spells, which show nothing of how spells vary.
	fewestEffective = 3
)

// SampleSize is how much a series tells about its mean.
type SampleSize struct {
	// Count is the number of values, less what unequal weights cost (Kish's formula).
	Count float64
	// Effective is the number of independent values that would tell as much. It is at most Count.
	Effective float64
	// DegreesOfFreedom says how well Effective is known: few where the series holds few bursts.
	// It is infinite where independence is assumed, as it is of a series that never varies.
	DegreesOfFreedom float64
}

// Independent returns the size of a sample that is known to be independent.
func Independent(count float64) SampleSize {
	return SampleSize{Count: count, Effective: count, DegreesOfFreedom: math.Inf(1)}
}

// EffectiveSize returns how much the series tells about its mean.
func EffectiveSize(s Series) SampleSize { return summarize(s).size }

// TooShort tells that the series is too short, for its bursts, to give an interval.
func (n SampleSize) TooShort() bool { return n.Effective < fewestEffective }

// Discounted returns Effective, less for the doubt in that number (Korn and Graubard's adjustment).
// A formula for independent values holds at the confidence with this many. It is 0 if the series is too short.
func (n SampleSize) Discounted(confidence float64) float64 {
	if n.TooShort() {
		return 0
	}
	ratio := criticalValue(confidence, math.Inf(1)) / criticalValue(confidence, n.DegreesOfFreedom)
	return n.Effective * ratio * ratio
}

// Least returns the size that gives the wider 95% interval.
func (n SampleSize) Least(o SampleSize) SampleSize {
	const usualConfidence = 0.95
	if o.Discounted(usualConfidence) < n.Discounted(usualConfidence) {
		return o
	}
	return n
}

// tail is the chance that an interval leaves out at each end.
func tail(confidence float64) float64 { return (1 - confidence) / 2 }

func criticalValue(confidence, degreesOfFreedom float64) float64 {
	return -studentsT(degreesOfFreedom).Quantile(tail(confidence))
}

type distribution interface {
	CDF(x float64) float64
	Quantile(p float64) float64
}

func studentsT(degreesOfFreedom float64) distribution {
	if math.IsInf(degreesOfFreedom, 1) {
		return distuv.UnitNormal
	}
	return distuv.StudentsT{Sigma: 1, Nu: degreesOfFreedom}
}

type summary struct {
	mean, variance float64
	size           SampleSize
}

func summarize(s Series) summary {
	var mean, weights, squaredWeights float64
	var count int
	for i := range s.Len {
		if value, weight := s.At(i); weight > 0 {
			count++
			weights += weight
			squaredWeights += weight * weight
			mean += (value - mean) * (weight / weights)
		}
	}
	if count == 0 {
		return summary{}
	}
	sums := make([]float64, min(count, stretches))
	var squares, fourthPowers float64
	var position int
	for i := range s.Len {
		if value, weight := s.At(i); weight > 0 {
			spread(sums, position, count, weight*(value-mean))
			square := (value - mean) * (value - mean)
			squares += weight * square
			fourthPowers += weight * square * square
			position++
		}
	}
	size := Independent(weights * weights / squaredWeights)
	if squares == 0 || count == 1 {
		return summary{mean: mean, size: size}
	}
	variance := squares / weights * float64(count) / float64(count-1)
	varianceOfTotal, degreesOfFreedom := longRunVariance(sums)
	size.Effective = min(size.Count, variance*weights*weights/varianceOfTotal)
	kurtosis := fourthPowers * weights / (squares * squares)
	size.DegreesOfFreedom = 2 / (2/degreesOfFreedom + doubtFromRareBursts(size, kurtosis))
	return summary{mean, variance, size}
}

// spread adds one of count values to its stretch, or shares it between two. Stretches of unequal length would make false waves.
func spread(sums []float64, position, count int, value float64) {
	start := position * len(sums)
	stretch := start / count
	beyond := start + len(sums) - (stretch+1)*count
	if beyond > 0 {
		part := value * float64(beyond) / float64(len(sums))
		sums[stretch+1] += part
		value -= part
	}
	sums[stretch] += value
}

// doubtFromRareBursts is what heavy tails add to the relative variance of a variance: excess kurtosis over the sample size.
// It applies to the part of the variance that bursts cause, since a few bursts show little of how long one can be.
func doubtFromRareBursts(size SampleSize, kurtosis float64) float64 {
	const normalKurtosis = 3
	fromBursts := 1 - size.Effective/size.Count
	return fromBursts * fromBursts * max(0, kurtosis-normalKurtosis) / size.Effective
}
