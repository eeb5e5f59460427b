package replicas

import (
	"math"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// coldStart is how long an engine may miss more than its peers after its first request, or after an outage.
	coldStart = int64(time.Minute)
	// beyondChance is in standard deviations. It is high, since every engine of a fleet is tested at every flush.
	beyondChance = 4
	// beyondOneBurst is the square root of how many cells an even excess of misses must be spread over.
	beyondOneBurst = 2.2
	// worthNaming is how many times its peers' misses an engine must have.
	worthNaming = 1.5
)

// count is the requests of one cell, and those of them that certainly missed.
type count struct{ requests, missed float64 }

// warmCounts leaves out the cells of a cold start.
func (m *member) warmCounts(width int64) map[int64]count {
	counts := map[int64]count{}
	warmFrom := m.firstRequest + coldStart
	for _, c := range m.cells {
		if c.outage > 0 {
			warmFrom = c.start + width + coldStart
		}
		if missed := c.ended[tally.OfferedMissed] + c.lost[tally.OfferedMissed]; c.start+width/2 >= warmFrom {
			counts[c.start] = count{requestsIn(c.ended) + c.lost[tally.OfferedMissed], missed}
		}
	}
	return counts
}

// markSlow compares each engine with its peers cell by cell, so that a surge which hits all of them names none.
func markSlow(members []*member, width int64) {
	own := make([]map[int64]count, len(members))
	all := map[int64]count{}
	for i, m := range members {
		if m.Prefill {
			continue
		}
		own[i] = m.warmCounts(width)
		for start, c := range own[i] {
			all[start] = count{all[start].requests + c.requests, all[start].missed + c.missed}
		}
	}
	for i, m := range members {
		if isSlow(own[i], all) {
			m.Trouble = max(m.Trouble, tally.Slow)
		}
	}
}

// isSlow is the test of Mantel and Haenszel: in each cell the misses would fall on any request alike, so the engine's have a
// hypergeometric mean and variance. Misses come in bursts, so the excess must also stand against its own scatter between cells.
func isSlow(own, all map[int64]count) bool {
	var excess, variance, squares, missed, missedLikePeers float64
	for start, c := range own {
		pooled := all[start]
		peers := pooled.requests - c.requests
		if peers < 1 || c.requests < 1 {
			continue
		}
		share := pooled.missed / pooled.requests
		over := c.missed - c.requests*share
		excess += over
		squares += over * over
		variance += share * (1 - share) * c.requests * peers / (pooled.requests - 1)
		missed += c.missed
		missedLikePeers += c.requests * (pooled.missed - c.missed) / peers
	}
	return excess > beyondChance*math.Sqrt(variance) && excess > beyondOneBurst*math.Sqrt(squares) && missed > worthNaming*missedLikePeers
}
