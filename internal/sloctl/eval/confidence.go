package eval

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/stats"
)

const confidenceLevel = 0.95

// Confidence is a 95% interval on a percentile.
type Confidence struct {
	LowerMS, UpperMS float64
	// TooFew tells that the slowest request seen may be under the percentile, so there is no interval.
	TooFew bool
	// Bursty tells that as many independent requests would not be too few.
	Bursty bool
	// NoUpper tells that the interval reaches into the requests that no limit lets pass.
	NoUpper bool
}

// ReachedConfidence returns the interval of Reached.
func (e *Evaluation) ReachedConfidence(criterion int) (c Confidence, found bool) {
	share, found := e.reachedShareOfSpans(criterion)
	if !found || e.sampleSizes == nil || e.Population == EngineMetrics {
		return c, false
	}
	size := e.sampleSizes[criterion]
	// The interval is found in shares first, since a share that no limit reaches is not a lack of requests.
	sharesFor := func(size stats.SampleSize) stats.Interval {
		return stats.QuantileInterval(func(share float64) float64 { return share }, share, size, confidenceLevel)
	}
	shares := sharesFor(size)
	if math.IsInf(shares.Upper, 1) {
		return Confidence{TooFew: true, Bursty: !math.IsInf(sharesFor(stats.Independent(size.Count)).Upper, 1)}, true
	}
	if shares.Lower > 0 {
		c.LowerMS, _ = e.limitForShare(criterion, shares.Lower)
	}
	upper, bounded := e.limitForShare(criterion, shares.Upper)
	c.UpperMS, c.NoUpper = upper, !bounded
	return c, true
}

// reachedShareOfSpans returns the share of the requests with a span that pass at Reached.
func (e *Evaluation) reachedShareOfSpans(criterion int) (share float64, found bool) {
	share, _, found = e.Reached(criterion)
	return min(1, share/(1-e.LostShare())), found
}

// sampleSize returns how much the latencies, in the order of arrival, tell about a criterion's percentile.
func (e *Evaluation) sampleSize(criterion int, latencies stats.Series) stats.SampleSize {
	share, found := e.reachedShareOfSpans(criterion)
	if !found {
		return stats.SampleSize{}
	}
	return stats.QuantileSize(latencies, func(share float64) float64 {
		ms, found := e.limitForShare(criterion, share)
		if !found {
			return math.MaxFloat32
		}
		return float64(float32(ms)) // Rounded as the latencies were.
	}, share)
}
