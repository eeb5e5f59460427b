package health

import (
	"maps"
	"math"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/stored"
)

const (
	// cell is the grain of the traffic's history, and of the counts of an outage, so that windows hold their share of it.
	cell = int64(5 * time.Second)
	// The rate around an outage is taken over a short time, which follows a surge, and a long one, which evens out chance.
	shortWindow = int64(time.Minute)
	// LongWindow is also how long a group must have had no request to be idle.
	LongWindow = int64(5 * time.Minute)
	// deviations is the margin for chance. A Poisson count passes it about once in 500 times.
	deviations = 3
)

// traffic is a group's recent arrivals, by the start of each cell.
type traffic map[int64]stored.Traffic

// each visits the cells that a stretch touches, with the seconds of each that it covers.
func (t traffic) each(s stretch, visit func(c *stored.Traffic, seconds float64)) {
	for start := s.from - s.from%cell; start < s.to; start += cell {
		c := t[start]
		c.Start = start
		visit(&c, stretch{max(start, s.from), min(start+cell, s.to)}.seconds())
		t[start] = c
	}
}

// add spreads one engine's arrivals evenly over the step in which they came, or the end of a very long one.
func (t traffic) add(s stretch, arrived float64, serving bool) {
	s.from = min(max(s.from, s.to-2*LongWindow), s.to-1)
	t.each(s, func(c *stored.Traffic, seconds float64) {
		c.Arrived += arrived * seconds / s.seconds()
		if serving {
			c.ArrivedServed += arrived * seconds / s.seconds()
			c.Serving += seconds
		}
	})
}

func (t traffic) sum(s stretch) (sum stored.Traffic) {
	for start, c := range t {
		share := max(0, stretch{max(start, s.from), min(start+cell, s.to)}.seconds()) / stretch{0, cell}.seconds()
		sum.Arrived += c.Arrived * share
		sum.ArrivedServed += c.ArrivedServed * share
		sum.Serving += c.Serving * share
	}
	return sum
}

// before returns the stretch of a length that ends with the last whole cell before a time. It is shorter if less is known.
func (t traffic) before(at, length int64) stretch {
	first, last := at, int64(0)
	for start, c := range t {
		if start < at && c.Serving > 0 {
			first, last = min(first, start), max(last, start)
		}
	}
	end := min(at-at%cell, last)
	return stretch{max(first, end-length), end}
}

func (t traffic) dropBefore(end int64) {
	maps.DeleteFunc(t, func(start int64, _ stored.Traffic) bool { return start+cell < end })
}

// withMargin returns a count that chance is unlikely to pass, given its mean and the size of the sample that the mean is from.
// The variance is that of the count itself and that of the estimate: mean + mean²/sample.
func withMargin(mean, sample float64) float64 {
	return mean + deviations*math.Sqrt(mean+mean*mean/max(1, sample))
}
