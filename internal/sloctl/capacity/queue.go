package capacity

import (
	"math"
	"slices"
)

// fewestAtTop is how many requests the highest levels are pooled to. Alone they are too thin to speak for what lies above.
const fewestAtTop = 20

// level is what happened while an engine had a certain number of requests in flight.
type level struct{ seconds, ended, met, missed, unknown float64 }

func (l level) arrived() float64 { return l.met + l.missed + l.unknown }

// levels is indexed by the requests in flight.
type levels []level

func (ls *levels) at(inFlight int) *level {
	if inFlight >= len(*ls) {
		*ls = append(*ls, make(levels, inFlight+1-len(*ls))...)
	}
	return &(*ls)[inFlight]
}

func (ls *levels) add(others levels, weight float64) {
	for n, o := range others {
		l := ls.at(n)
		*l = level{l.seconds + weight*o.seconds, l.ended + weight*o.ended, l.met + weight*o.met, l.missed + weight*o.missed, l.unknown + weight*o.unknown}
	}
}

// rising fits a ratio that never falls from one level to the next, by pooling the neighbours that would.
// The top pool has at least fewestAtTop of what size counts.
func (ls levels) rising(ratio func(level) (part, whole float64), size func(level) float64) []float64 {
	type pool struct {
		part, whole float64
		from        int
	}
	var pools []pool
	var atTop float64
	for n, l := range slices.Backward(ls) {
		p := pool{from: n}
		p.part, p.whole = ratio(l)
		for len(pools) > 0 {
			above := pools[len(pools)-1]
			if atTop >= fewestAtTop && p.part*above.whole < above.part*p.whole {
				break
			}
			p.part, p.whole, pools = p.part+above.part, p.whole+above.whole, pools[:len(pools)-1]
		}
		pools, atTop = append(pools, p), atTop+size(l)
	}
	fitted, to := make([]float64, len(ls)), len(ls)
	for _, p := range pools {
		for ; to > p.from && p.whole > 0; to-- {
			fitted[to-1] = p.part / p.whole
		}
	}
	return fitted
}

// queue is an engine as a birth-death process: requests arrive at random, and end at a pace that depends on how many are in flight.
type queue struct {
	// logPace is of the requests that end in a second, and missShare of those that arrive, at each level.
	logPace, missShare []float64
	// missShareAbove stands for the levels that were never seen.
	missShareAbove float64
}

// fit takes what counts as a miss, and among which requests.
func (ls levels) fit(misses func(level) (missed, among float64)) queue {
	q := queue{missShare: ls.rising(misses, level.arrived)}
	q.missShareAbove = q.missShare[len(ls)-1]
	// An idle engine ends nothing, however long it idles.
	pace := ls[1:].rising(func(l level) (float64, float64) { return l.ended, l.seconds }, func(l level) float64 { return l.ended })
	q.logPace = make([]float64, len(ls))
	for n, p := range pace {
		q.logPace[n+1] = math.Log(max(p, 1e-9))
	}
	return q
}

func (ls levels) likeliest() queue {
	return ls.fit(func(l level) (float64, float64) { return l.missed, l.met + l.missed })
}

func (ls levels) atBest() queue {
	return ls.fit(func(l level) (float64, float64) { return l.missed, l.arrived() })
}

// atWorst counts as missed the unknown verdicts and all loads above those seen.
// It adds unseenMisses at each level, since a few requests with no miss do not show that there are none.
func (ls levels) atWorst(unseenMisses float64) queue {
	q := ls.fit(func(l level) (float64, float64) { return l.missed + l.unknown, l.arrived() })
	q.missShareAbove = 1
	atOrAbove := 1.0
	for n, l := range slices.Backward(ls) {
		atOrAbove += l.arrived()
		q.missShare[n] = min(1, q.missShare[n]+unseenMisses/atOrAbove)
	}
	return q
}

// steady returns the attainment and the mean number in flight, in the long run at an arrival rate.
// Random arrivals find the engine at each level as often as it is there.
func (q queue) steady(rate float64) (attainment, inFlight float64) {
	top, logRate := len(q.logPace)-1, math.Log(rate)
	busy := math.Exp(logRate - q.logPace[top])
	if busy >= 1 {
		return 1 - q.missShareAbove, math.Inf(1)
	}
	var logOdds, highest float64
	for _, logPace := range q.logPace[1:] {
		logOdds += logRate - logPace
		highest = max(highest, logOdds)
	}
	var odds, total, missed float64
	logOdds = -highest
	for n, logPace := range q.logPace {
		if n > 0 {
			logOdds += logRate - logPace
		}
		odds = math.Exp(logOdds)
		total, missed, inFlight = total+odds, missed+odds*q.missShare[n], inFlight+odds*float64(n)
	}
	above := odds * busy / (1 - busy)
	total, missed, inFlight = total+above, missed+above*q.missShareAbove, inFlight+above*(float64(top)+1/(1-busy))
	return 1 - missed/total, inFlight / total
}

// highestRate returns the highest rate up to a limit at which the target is met; 0 if there is none.
func (q queue) highestRate(target, limit float64) float64 {
	meets := func(rate float64) bool {
		attainment, _ := q.steady(rate)
		return attainment >= target
	}
	if meets(limit) {
		return limit
	}
	low, high := 0.0, limit
	for range 18 {
		if middle := (low + high) / 2; meets(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}
