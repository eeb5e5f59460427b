package capacity

import (
	"cmp"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
)

const (
	second = 1e9
	// maxInFlight is more than any one engine holds.
	maxInFlight = 20000
	// busiestWindow is long enough that chance adds little to the busiest rate.
	busiestWindow = 60 * second
)

// Period is in Unix nanoseconds.
type Period struct{ Start, End int64 }

func (p Period) nanoseconds() float64 { return float64(p.End - p.Start) }

// request has its times in Unix nanoseconds.
type request struct {
	start, end int64
	// tokens is the length of its answer, or 0 if that is unknown.
	tokens float32
	// inFlight is how many others its engine held when it arrived.
	inFlight uint16
	outcome  judge.Outcome
	// leftOut tells that its outcome says nothing of the rate at which it arrived. It still counts as load.
	leftOut bool
}

func (r request) seconds() float64 { return float64(r.end-r.start) / second }

// engine is requests of one engine, in order of arrival.
type engine []request

func (e engine) sort() {
	slices.SortFunc(e, func(a, b request) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end), cmp.Compare(a.outcome, b.outcome))
	})
}

func (e engine) first() int64 { return e[0].start }
func (e engine) last() int64  { return e[len(e)-1].start }

// before counts the requests that arrived before a time.
func (e engine) before(at int64) int {
	i, _ := slices.BinarySearchFunc(e, at, func(r request, at int64) int { return cmp.Compare(r.start, at) })
	return i
}

func (e engine) between(from, to int64) engine { return e[e.before(from):e.before(to)] }

// countInFlight fills in each request's inFlight. It fails if there are ever over maxInFlight.
func (e engine) countInFlight() (ok bool) {
	ends := make([]int64, len(e))
	for i, r := range e {
		ends[i] = r.end
	}
	slices.Sort(ends)
	ended := 0
	for i := range e {
		for ended < i && ends[ended] <= e[i].start {
			ended++
		}
		if i-ended >= maxInFlight {
			return false
		}
		e[i].inFlight = uint16(i - ended)
	}
	return true
}

func medianLength(engines []engine) int64 {
	count := 0
	for _, e := range engines {
		count += len(e)
	}
	lengths := make([]int64, 0, count)
	for _, e := range engines {
		for _, r := range e {
			lengths = append(lengths, r.end-r.start)
		}
	}
	slices.Sort(lengths)
	return lengths[len(lengths)/2]
}

// Peak is the most arrivals that one engine had in a window.
type Peak struct {
	Rate, Seconds float64
	// Start is in Unix nanoseconds.
	Start int64
}

// Period is the window.
func (p Peak) Period() Period { return Period{p.Start, p.Start + int64(p.Seconds*second)} }

// busiest shortens the window for a spell that was shorter, but not below shortest.
func busiest(spells []engine, shortest int64) (peak Peak) {
	for _, e := range spells {
		length := max(shortest, min(busiestWindow, e.last()-e.first()))
		seconds := float64(length) / second
		from := 0
		for i, r := range e {
			for r.start-e[from].start > length {
				from++
			}
			if rate := float64(i-from+1) / seconds; rate > peak.Rate {
				peak = Peak{rate, seconds, e[from].start}
			}
		}
	}
	return peak
}
