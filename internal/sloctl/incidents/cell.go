package incidents

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
)

// measure is something that adds up over time.
type measure uint8

// The measures of outcomes, and from arrived on those of work.
const (
	// judged is the requests that ended, missed those that certainly missed, and failed those that did so by an error.
	judged measure = iota
	missed
	failed
	// undecided is the requests that ended and may have missed, and vanished those whose clients left for no known reason.
	undecided
	vanished
	// lost is the certain misses that left no span, and refused those that got an error for an answer.
	lost
	refused
	// unserved is a generous estimate of the requests that were killed or turned away, and killed the first of these.
	unserved
	killed
	// outageSeconds is the time in which no engine served, and stalledSeconds that of each engine's stalls.
	outageSeconds
	stalledSeconds

	arrived
	// begun is the requests whose tokens are counted.
	begun
	promptTokens
	outputTokens
	// runningSeconds is the time that requests took to make those tokens, as a sum of samples with runningVariance.
	runningSeconds
	runningVariance
	// These are levels, times the seconds for which they stood.
	heldSeconds
	waitingSeconds
	engineSeconds
	fullCacheSeconds
	preemptions
	numMeasures
)

type sums [numMeasures]float64

func (s *sums) add(other *sums, share float64) {
	for m := range s {
		s[m] += share * other[m]
	}
}

// addRunning takes a count of requests, each of which stands for so many seconds.
func (s *sums) addRunning(count, seconds float64) {
	s[runningSeconds] += count * seconds
	s[runningVariance] += count * seconds * seconds
}

// runningSamples is how many equal samples runningSeconds is worth.
func (s *sums) runningSamples() float64 {
	return s[runningSeconds] * s[runningSeconds] / s[runningVariance]
}

func (s *sums) requests() float64 { return s[judged] + s[lost] }
func (s *sums) misses() float64   { return s[missed] + s[lost] }
func (s *sums) cost() float64     { return s.misses() + max(0, s[unserved]) }

// doubts is the requests of which nothing tells whether they missed.
func (s *sums) doubts() float64 { return max(0, s[undecided]) + s[vanished] }

// dropEnded forgets the requests that ended, where another source judges them.
func (s *sums) dropEnded() { s[judged], s[missed], s[failed], s[undecided] = 0, 0, 0, 0 }

// stopped tells that all engines were down, or one was stalled.
func (s *sums) stopped() bool { return s[outageSeconds]+s[stalledSeconds] > 0 }

// replica is an engine as spans or as scrapes know it. The two need not name it alike.
type replica struct {
	name    string
	bySpans bool
}

// part is what one replica had of a cell.
type part struct {
	requests, misses, killed float64
	// frozenSeconds is the time in which it showed requests and made no token, whether or not that proves a stall.
	stalledSeconds, frozenSeconds float64
}

func (p part) plus(other part, share float64) part {
	p.requests += share * other.requests
	p.misses += share * other.misses
	p.killed += share * other.killed
	p.stalledSeconds += share * other.stalledSeconds
	p.frozenSeconds += share * other.frozenSeconds
	return p
}

// cell is what happened in one stretch of time.
type cell struct {
	start, end int64
	sums       sums
	replicas   map[replica]part
}

func (c *cell) length() int64    { return c.end - c.start }
func (c *cell) seconds() float64 { return time.Duration(c.length()).Seconds() }

// level returns the mean of a measure that is a level.
func (c *cell) level(m measure) float64 { return c.sums[m] / c.seconds() }

func (c *cell) add(other *cell, share float64) {
	c.sums.add(&other.sums, share)
	for r, p := range other.replicas {
		c.addPart(r, p, share)
	}
}

func (c *cell) addPart(r replica, p part, share float64) {
	if c.replicas == nil {
		c.replicas = map[replica]part{}
	}
	if before, known := c.replicas[r]; known || len(c.replicas) < scrape.MaxReporters {
		c.replicas[r] = before.plus(p, share)
	}
}

// piece returns the cell's share of a time within it.
func (c *cell) piece(start, end int64) *cell {
	piece := &cell{start: start, end: end}
	piece.add(c, piece.seconds()/c.seconds())
	return piece
}

func sumOf(cells []*cell) *sums {
	var all sums
	for _, c := range cells {
		all.add(&c.sums, 1)
	}
	return &all
}

func partsOf(cells []*cell) map[replica]part {
	var all cell
	for _, c := range cells {
		all.add(c, 1)
	}
	return all.replicas
}

func peakOf(cells []*cell, m measure) (peak float64) {
	for _, c := range cells {
		peak = max(peak, c.level(m))
	}
	return peak
}
