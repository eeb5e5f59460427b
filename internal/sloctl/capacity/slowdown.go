package capacity

import "slices"

const (
	// In a slowdown, a token takes over slowerBy times as long as it does before and after.
	slowerBy = 2
	// The rate after a slowdown is at least sameLoad of the rate in it. Else the engine recovered because the load fell.
	sameLoad = 0.8
	// An overloaded engine already works as fast as it can. One that then clears its backlog catchUp times as fast was held back.
	catchUp = 1.5
)

// block is the requests that arrived within a short time.
type block struct {
	engine
	// pace is the median seconds that a request took for each token.
	pace float64
}

func (e engine) blocks(length int64) (blocks []block) {
	var paces []float64
	for len(e) > 0 {
		own := e[:e.before(e.first()+length)]
		paces = paces[:0]
		for _, r := range own {
			if r.tokens > 0 {
				paces = append(paces, r.seconds()/float64(r.tokens))
			}
		}
		if len(paces) > 0 {
			slices.Sort(paces)
			blocks = append(blocks, block{own, paces[len(paces)/2]})
		}
		e = e[len(own):]
	}
	return blocks
}

// leaveOutSlowdowns finds the periods of a spell in which the engine itself was slower, and leaves out their requests.
func (e engine) leaveOutSlowdowns(window int64) (periods []Period) {
	blocks := e.blocks(window / 2)
	// The block just before a slowdown may hold its start, so the usual pace is that of the one before.
	for from := 2; from < len(blocks); from++ {
		slow := slowerBy * blocks[from-2].pace
		count := slices.IndexFunc(blocks[from:], func(b block) bool { return b.pace <= slow })
		if count < 0 {
			continue
		}
		period := Period{blocks[from].first(), blocks[from+count].first()}
		if e.wasSlowdown(period, window) {
			affected := e.between(blocks[from-1].first(), period.End)
			for i := range affected {
				affected[i].leftOut = true
			}
			periods = append(periods, period)
			from += count
		}
	}
	return periods
}

// wasSlowdown tells a slower engine from an overloaded one, by how it recovered.
func (e engine) wasSlowdown(p Period, window int64) bool {
	catchingUp := p.End - window/2
	if catchingUp-p.Start < window || p.End+window > e.last() {
		return false
	}
	arrivalRate := func(from, to int64) float64 { return float64(len(e.between(from, to))) / float64(to-from) }
	after := min(e.last(), p.End+2*window)
	if arrivalRate(p.End, after) < sameLoad*arrivalRate(p.Start, p.End) {
		return false
	}
	return e.endRate(catchingUp, catchingUp+window) > catchUp*e.endRate(p.Start, catchingUp)
}

// endRate is of the requests that ended between two times, which must be no later than the last arrival.
func (e engine) endRate(from, to int64) float64 {
	endedBy := func(at int64) int {
		next := e.before(at)
		return next - int(e[next].inFlight)
	}
	return float64(endedBy(to)-endedBy(from)) / float64(to-from)
}
