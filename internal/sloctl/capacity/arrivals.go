package capacity

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// A pause is pauseGaps times the usual gap among its neighbours. Random arrivals make one such gap in 160,000.
	pauseGaps, pauseNeighbours = 6, 50
	// A warm-up is fewestInWarmUp or more requests that open a spell, all within a tenth of a request's length.
	fewestInWarmUp, warmUpsInWindow = 8, 10 * windowLengths
	// Arrivals are bunched if random ones would vary so much in under bunchedByChance of runs, and by leastBunching or more.
	// Less than that comes of a rate that drifts within a stretch.
	bunchedByChance, leastBunching = 0.001, 1.5
	// binsInWindow sets the time over which bunching is measured.
	binsInWindow = 3
	// mostCuts bounds the work of finding where a rate changed.
	mostCuts = 2000
)

// spells cuts the requests at each pause, such as lies between the steps of a sweep.
func (e engine) spells() (spells []engine) {
	from := 0
	for i := 1; i < len(e); i++ {
		if e.followsPause(i) {
			spells = append(spells, e[from:i])
			from = i
		}
	}
	return append(spells, e[from:])
}

// followsPause takes as usual the gap that a random moment falls in, so the gaps within bunches do not shorten it.
func (e engine) followsPause(i int) bool {
	gapBefore := func(i int) float64 { return float64(e[i].start - e[i-1].start) }
	if gapBefore(i) < second {
		return false
	}
	var gaps, squares float64
	for j := max(1, i-pauseNeighbours); j < min(len(e), i+pauseNeighbours); j++ {
		if j != i {
			gaps += gapBefore(j)
			squares += gapBefore(j) * gapBefore(j)
		}
	}
	return gapBefore(i)*gaps > pauseGaps*squares
}

// warmUp counts the requests that open a spell at once, and that the next request waits for.
func (e engine) warmUp(window int64) int {
	count := e.before(e.first() + window/warmUpsInWindow)
	piledUp := func(r request) bool { return int(r.inFlight) > count/2 }
	if count < fewestInWarmUp || !piledUp(e[count-1]) || (count < len(e) && piledUp(e[count])) {
		return 0
	}
	return count
}

// withoutWarmUps drops a benchmark's opening bursts. Where bursts are the traffic itself, it drops none.
func withoutWarmUps(spells []engine, window int64) (rest []engine, dropped int) {
	kept := 0
	for _, spell := range spells {
		count := spell.warmUp(window)
		dropped += count
		kept += len(spell) - count
		if count < len(spell) {
			rest = append(rest, spell[count:])
		}
	}
	if dropped == 0 || dropped >= kept || bunchingOf(rest, window) > 1 {
		return spells, 0
	}
	return rest, dropped
}

// bunchingOf returns the index of dispersion of the arrivals: 1 if they are random, and 8 if they come in eights.
// A change of rate looks like bunching too, so it measures again within the stretches that the first measure finds.
func bunchingOf(spells []engine, window int64) float64 {
	rough := dispersion(spells, window/binsInWindow)
	var steady []engine
	for _, spell := range spells {
		steady = append(steady, spell.cutAtChanges(rough, window)...)
	}
	return dispersion(steady, window/binsInWindow)
}

// dispersion compares the counts of neighbouring bins, whose squared difference is on average their sum if arrivals are random.
func dispersion(parts []engine, bin int64) float64 {
	var squares, sums, pairs float64
	for _, e := range parts {
		// The first bin is skipped: it starts with an arrival, so it is never empty.
		for at := e.first() + 2*bin; at+bin <= e.last(); at += bin {
			earlier := float64(len(e.between(at-bin, at)))
			later := float64(len(e.between(at, at+bin)))
			if earlier+later == 0 { // Skip to the bin of the next arrival.
				at += (e[e.before(at)].start-at)/bin*bin - bin
				continue
			}
			squares += (later - earlier) * (later - earlier)
			sums += later + earlier
			pairs++
		}
	}
	if pairs == 0 {
		return 1
	}
	// Each bin is in two pairs, which leaves two thirds of the degrees of freedom.
	freedom := pairs * 2 / 3
	index := squares / sums
	if index < leastBunching || (distuv.ChiSquared{K: freedom}).Survival(index*freedom) > bunchedByChance {
		return 1
	}
	return index
}

// cutAtChanges splits a spell wherever two rates explain its arrivals better than one, by Schwarz's criterion.
func (e engine) cutAtChanges(bunching float64, window int64) []engine {
	logLikelihood := func(from, to int) float64 {
		gaps := float64(to - from)
		return gaps * math.Log(gaps/float64(e[to].start-e[from].start))
	}
	last := len(e) - 1
	best := logLikelihood(0, last) + bunching*math.Log(float64(len(e)))
	cut := 0
	for i := 1; i < last; i += 1 + len(e)/mostCuts {
		if min(e[i].start-e.first(), e.last()-e[i].start) < window/2 {
			continue
		}
		if split := logLikelihood(0, i) + logLikelihood(i, last); split > best {
			best, cut = split, i
		}
	}
	if cut == 0 {
		return []engine{e}
	}
	return append(e[:cut].cutAtChanges(bunching, window), e[cut:].cutAtChanges(bunching, window)...)
}
