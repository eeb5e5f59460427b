package capacity

import (
	"cmp"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
)

const (
	// A block of time must outlast the likeness of neighbouring requests, so it is some requests' lengths long.
	blockLengths, shortestBlock = 3, 10e9
	maxBlocks                   = 100
	shortestWindow              = 60e9
	curvePoints                 = 12
)

// request has its times in Unix nanoseconds.
type request struct {
	start, end int64
	outcome    judge.Outcome
}

// engine is the requests of one engine, in order of arrival.
type engine []request

func (e engine) sort() {
	slices.SortFunc(e, func(a, b request) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end), cmp.Compare(a.outcome, b.outcome))
	})
}

func (l *level) count(outcome judge.Outcome) {
	switch outcome {
	case judge.Met:
		l.met++
	case judge.Missed:
		l.missed++
	default:
		l.unknown++
	}
}

func medianLength(engines []engine) int64 {
	var lengths []int64
	for _, e := range engines {
		for _, r := range e {
			lengths = append(lengths, r.end-r.start)
		}
	}
	slices.Sort(lengths)
	return lengths[len(lengths)/2]
}

// stretches cuts the requests into runs that arrived within a length of time. Idle time makes none.
func (e engine) stretches(length int64) (stretches []engine) {
	from := 0
	for i, r := range e {
		if r.start-e[from].start >= length {
			stretches, from = append(stretches, e[from:i]), i
		}
	}
	return append(stretches, e[from:])
}

// blocksOf replays the engines, and returns the levels of each block of time. It fails if an engine has over maxInFlight.
func blocksOf(engines []engine, length int64) (blocks []levels, ok bool) {
	var count, done int
	for _, e := range engines {
		count += len(e.stretches(length))
	}
	blocks = make([]levels, min(count, maxBlocks))
	for _, e := range engines {
		ends := make([]int64, len(e))
		for i, r := range e {
			ends[i] = r.end
		}
		slices.Sort(ends)
		var block *levels
		inFlight, now := 0, e[0].start
		advance := func(to int64) *level {
			l := block.at(inFlight)
			l.seconds, now = l.seconds+float64(to-now)/1e9, to
			return l
		}
		endUntil := func(until int64) {
			for ; inFlight > 0 && ends[0] <= until; ends, inFlight = ends[1:], inFlight-1 {
				advance(ends[0]).ended++
			}
		}
		for _, stretch := range e.stretches(length) {
			if block != nil {
				endUntil(stretch[0].start)
			}
			block, done = &blocks[done*len(blocks)/count], done+1
			for _, r := range stretch {
				endUntil(r.start)
				advance(r.start).count(r.outcome)
				if inFlight++; inFlight > maxInFlight {
					return nil, false
				}
			}
		}
		endUntil(ends[len(ends)-1])
	}
	return blocks, true
}

// Peak is the most arrivals that one engine had in a window.
type Peak struct {
	Rate, Seconds float64
	// Start is in Unix nanoseconds.
	Start int64
}

// busiest shortens the window for an engine that was seen for less, but not below shortest.
func busiest(engines []engine, window, shortest int64) (peak Peak) {
	for _, e := range engines {
		length, from := max(shortest, min(window, e[len(e)-1].start-e[0].start)), 0
		seconds := float64(length) / 1e9
		for i, r := range e {
			for r.start-e[from].start >= length {
				from++
			}
			if rate := float64(i-from+1) / seconds; rate > peak.Rate {
				peak = Peak{rate, seconds, e[from].start}
			}
		}
	}
	return peak
}

// Point is the requests that arrived at about one load. Its attainment is a range where verdicts are unknown.
type Point struct{ Load, Requests, Lower, Upper float64 }

// points sorts tallies by their load into equal ranges.
func points(tallies []level, loads []float64) (curve []Point) {
	var sums [curvePoints]Point
	top := slices.Max(loads)
	for i, l := range tallies {
		sum := &sums[min(curvePoints-1, int(curvePoints*loads[i]/top))]
		*sum = Point{sum.Load + loads[i]*l.arrived(), sum.Requests + l.arrived(), sum.Lower + l.met, sum.Upper + l.met + l.unknown}
	}
	for _, sum := range sums {
		if n := sum.Requests; n > 0 {
			curve = append(curve, Point{sum.Load / n, n, sum.Lower / n, sum.Upper / n})
		}
	}
	return curve
}

func byRate(engines []engine, length int64) []Point {
	var tallies []level
	var rates []float64
	for _, e := range engines {
		for _, stretch := range e.stretches(length) {
			var l level
			for _, r := range stretch {
				l.count(r.outcome)
			}
			// A stretch that the run's end cuts short has no rate to speak of.
			if seen := min(length, e[len(e)-1].start-stretch[0].start); seen >= length/2 {
				tallies, rates = append(tallies, l), append(rates, l.arrived()/(float64(seen)/1e9))
			}
		}
	}
	if len(rates) == 0 {
		return nil
	}
	return points(tallies, rates)
}

func (ls levels) byInFlight() []Point {
	inFlight := make([]float64, len(ls))
	for n := range ls {
		inFlight[n] = float64(n)
	}
	return points(ls, inFlight)
}
