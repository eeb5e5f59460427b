package fleetsim

import (
	"math/rand/v2"
	"time"
)

// dice is one stream of chance. Each concern has its own, so that a change to the scraping leaves the requests as they were.
type dice struct{ *rand.Rand }

const (
	scenarioStream = iota
	trafficStream
	routingStream
	scrapingStream
)

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) chance(share float64) bool { return d.Float64() < share }

func (d dice) between(least, most time.Duration) time.Duration {
	return least + time.Duration(d.Int64N(int64(most-least)+1))
}

// seconds gives a whole number of them, which prints well.
func (d dice) seconds(least, most int) time.Duration {
	return time.Duration(least+d.IntN(most-least+1)) * time.Second
}

func (d dice) around(mean int) int { return max(1, mean/2+d.IntN(mean+1)) }

// sometimes gives the value in a share of the cases, and otherwise 0.
func (d dice) sometimes(share, value float64) float64 {
	if d.chance(share) {
		return value
	}
	return 0
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
