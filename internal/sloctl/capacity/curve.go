package capacity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/stats"
)

// confidence is two-sided, so each bound has 95%.
const confidence = 0.9

// level is the requests that had about the same load: the number of other bunches that arrived in their window.
type level struct {
	record
	// least is its lowest load. The next level's is where it ends.
	least float64
	// seconds is the sum of the lengths.
	seconds float64
}

// loads is what became of requests at each load. Given the load, it matters little what rate it came from.
// So a steady rate's attainment is that of each load, weighted by how often chance brings that load about.
type loads struct {
	levels []level
	// perRate turns a rate into its mean load.
	perRate float64
}

func loadsOf(stretches []stretch, measure loadMeasure, bunching float64, window int64) loads {
	l := loads{levels: []level{{}}, perRate: float64(window) / second / bunching}
	for _, s := range stretches {
		for r, load := range measure(s, window) {
			at := l.levelOf(max(0, math.Round(load/bunching)-1))
			at.note(r.outcome)
			at.seconds += r.seconds()
		}
	}
	return l
}

// levelOf keeps an empty level on top, for all the loads above those seen. A level is half a standard deviation wide.
func (l *loads) levelOf(load float64) *level {
	for top := l.levels[len(l.levels)-1].least; top <= load; {
		top += max(1, math.Floor(math.Sqrt(top)/2))
		l.levels = append(l.levels, level{least: top})
	}
	above, _ := slices.BinarySearchFunc(l.levels, load, func(at level, load float64) int {
		if at.least <= load {
			return -1
		}
		return 1
	})
	return &l.levels[above-1]
}

// curve has a figure for each level.
type curve []float64

// mean returns a curve's mean at a steady rate, whose loads follow Poisson's law.
func (l loads) mean(c curve, rate float64) (mean float64) {
	atLeast := 1.0
	for i, value := range c {
		var above float64
		if i+1 < len(c) {
			above = mathext.GammaIncReg(l.levels[i+1].least, rate*l.perRate)
		}
		mean += value * (atLeast - above)
		atLeast = above
	}
	return mean
}

// highestRate returns the highest rate up to a limit at which a curve of misses meets the target; 0 if there is none.
func (l loads) highestRate(misses curve, target, limit float64) float64 {
	const halvings = 18
	meets := func(rate float64) bool { return 1-l.mean(misses, rate) >= target }
	if meets(limit) {
		return limit
	}
	low, high := 0.0, limit
	for range halvings {
		if middle := (low + high) / 2; meets(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// interpolated gives each level that was not seen a figure on the line between its seen neighbours, or else that of the nearest.
func (l loads) interpolated(c curve, seen func(level) bool) curve {
	below := -1
	for i, at := range l.levels {
		if !seen(at) {
			c[i] = c[max(0, below)]
			continue
		}
		for j := below + 1; j < i; j++ {
			c[j] = c[i]
			if below >= 0 {
				c[j] = c[below] + (c[i]-c[below])*float64(j-below)/float64(i-below)
			}
		}
		below = i
	}
	return c
}

// lengths is the mean seconds that a request took.
func (l loads) lengths() curve {
	c := make(curve, len(l.levels))
	for i, at := range l.levels {
		c[i] = at.seconds / max(1, at.all())
	}
	return l.interpolated(c, func(at level) bool { return at.all() > 0 })
}

// likeliest is the share of misses among the known verdicts.
func (l loads) likeliest() curve {
	counts := make([]verdicts, len(l.levels))
	for i, at := range l.levels {
		counts[i] = at.verdicts
	}
	return l.interpolated(risingMissShares(counts), func(at level) bool { return at.known() > 0 })
}

// mostMisses counts unknown verdicts and unseen loads as missed. No load misses more than heavier ones may.
// A window's count only approximates a request's load, so each level is taken for the next heavier one.
func (l loads) mostMisses() curve {
	shares := l.shares(judge.Missed, judge.Unknown)
	c := make(curve, len(shares))
	limit := 1.0
	for i := range slices.Backward(shares) {
		for width := 1; shares[i].Size.Count > 0 && width < 2*(len(shares)-i); width *= 2 {
			limit = min(limit, pooled(shares[i:min(len(shares), i+width)]).Interval(confidence).Upper)
		}
		c[i] = limit
	}
	return append(c[1:], 1)
}

// fewestMisses counts unknown verdicts as met. No load misses less than lighter ones must, and each level is taken for the next lighter one.
func (l loads) fewestMisses() curve {
	shares := l.shares(judge.Missed)
	c := make(curve, len(shares))
	limit := 0.0
	for i := range shares {
		for width := 1; shares[i].Value > 0 && width < 2*(i+1); width *= 2 {
			limit = max(limit, pooled(shares[max(0, i+1-width):i+1]).Interval(confidence).Lower)
		}
		c[i] = limit
	}
	return slices.Insert(c[:len(c)-1], 0, c[0])
}

func (l loads) shares(outcomes ...judge.Outcome) []stats.Share {
	shares := make([]stats.Share, len(l.levels))
	for i, at := range l.levels {
		shares[i] = at.shareOf(outcomes...)
	}
	return shares
}

// pooled joins the shares of separate levels, with the mean of their design effects.
func pooled(shares []stats.Share) stats.Share {
	var count, ones, variance, inflated float64
	for _, s := range shares {
		own := s.Size.Count * s.Value * (1 - s.Value)
		count += s.Size.Count
		ones += s.Size.Count * s.Value
		variance += own
		if own > 0 {
			inflated += own * s.Size.Count / max(1, s.Size.Effective)
		}
	}
	effective := count
	if variance > 0 {
		effective *= variance / inflated
	}
	return stats.Share{Value: min(1, ones/count), Size: stats.Independent(effective)}
}
