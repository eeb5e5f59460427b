package replicas

import (
	"math"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// coldStart is how long an engine may miss more than its peers after its first request, or after an outage.
	coldStart = int64(time.Minute)
	// minDeviations is how many standard deviations of excess misses make an engine slow.
	// It is high, since every engine of a fleet is tested at every flush.
	minDeviations = 4
	// minSpread keeps one burst from naming an engine. An even excess must cover its square, about 5 cells.
	minSpread = 2.2
	// minRatioToPeers is how many times its peers' rate of misses an engine must have.
	minRatioToPeers = 1.5
)

// Count is the requests of one cell, and those of them that certainly missed.
type Count struct{ Requests, Missed float64 }

// warmCounts leaves out the cells of a cold start.
func (m *member) warmCounts(width int64) map[int64]Count {
	counts := map[int64]Count{}
	warmFrom := m.firstRequest + coldStart
	for _, c := range m.cells {
		if c.outage > 0 {
			warmFrom = c.start + width + coldStart
		}
		if c.start+width/2 >= warmFrom {
			lost := c.lost[tally.OfferedMissed]
			counts[c.start] = Count{Requests: requestsIn(c.ended) + lost, Missed: c.ended[tally.OfferedMissed] + lost}
		}
	}
	return counts
}

func markSlow(members []*member, width int64) {
	own := make([]map[int64]Count, len(members))
	for i, m := range members {
		if !m.Prefill {
			own[i] = m.warmCounts(width)
		}
	}
	for _, i := range Slow(own) {
		members[i].Trouble = max(members[i].Trouble, tally.Slow)
	}
}

// Slow takes each engine's counts by cell, and returns the positions of those that miss more than their peers.
// It compares cell by cell, so that a surge which hits all of them names none.
func Slow(engines []map[int64]Count) (slow []int) {
	all := map[int64]Count{}
	for _, own := range engines {
		for cell, c := range own {
			all[cell] = Count{all[cell].Requests + c.Requests, all[cell].Missed + c.Missed}
		}
	}
	for i, own := range engines {
		if isSlow(own, all) {
			slow = append(slow, i)
		}
	}
	return slow
}

// isSlow is the test of Mantel and Haenszel: in each cell the misses would fall on any request alike, so the engine's have a
// hypergeometric mean and variance. Misses come in bursts, so the excess must also stand against its own scatter between cells.
func isSlow(own, all map[int64]Count) bool {
	var excess, variance, squares, missed, missedLikePeers float64
	for start, c := range own {
		pooled := all[start]
		peers := pooled.Requests - c.Requests
		if peers < 1 || c.Requests < 1 {
			continue
		}
		share := pooled.Missed / pooled.Requests
		over := c.Missed - c.Requests*share
		excess += over
		squares += over * over
		variance += share * (1 - share) * c.Requests * peers / (pooled.Requests - 1)
		missed += c.Missed
		missedLikePeers += c.Requests * (pooled.Missed - c.Missed) / peers
	}
	return excess > minDeviations*math.Sqrt(variance) &&
		excess > minSpread*math.Sqrt(squares) &&
		missed > minRatioToPeers*missedLikePeers
}
