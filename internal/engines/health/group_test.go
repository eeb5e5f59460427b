package health

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const second = int64(time.Second)

// sums is all that a group has counted.
type sums struct {
	followed, outage, expected float64
	pieces                     int
}

func (s *sums) AddTime(_ int64, followed, outage float64) {
	s.followed += followed
	s.outage += outage
	s.pieces++
}

func (s *sums) AddDemand(_ int64, expected, _ float64) { s.expected += expected }

func TestALongStretchIsCountedInABoundedNumberOfPieces(t *testing.T) {
	for seconds, pieces := range map[int64]int{60: 12, 256_000: 256} {
		var counted sums
		NewGroup(0, &counted).CountUntil(seconds * second)
		assert.Equal(t, sums{followed: float64(seconds), outage: float64(seconds), pieces: pieces}, counted)
	}
}

func TestWhatWaitsForASlowEngineIsBounded(t *testing.T) {
	g, most := NewGroup(0, &sums{}), 0
	for i := range int64(3000) {
		g.AddSpell(WholeOrDecode, Spell{From: 2 * i * second, To: (2*i + 1) * second, Served: true})
		most = max(most, len(g.served[WholeOrDecode]))
	}
	assert.Equal(t, 1024, most)
}

func TestOnlyRecentTrafficAndOutagesAreKept(t *testing.T) {
	g := NewGroup(0, &sums{})
	for i := range int64(500) {
		from, to := 15*i*second, 15*(i+1)*second
		g.AddArrivals(WholeOrDecode, from, to, 30, true)
		g.AddSpell(WholeOrDecode, Spell{From: from, To: to, Served: i%2 == 0})
		g.CountUntil(to)
	}
	assert.Less(t, len(g.traffic), 100)
	assert.Less(t, len(g.outages), 5)

	g.AddArrivals(WholeOrDecode, 0, 1_000_000*second, 30, true)
	assert.Less(t, len(g.traffic), 300, "a very long step")
}

func TestAGroupIsIdleWithLessThanAQuarterOfARequest(t *testing.T) {
	for arrived, want := range map[float64]bool{0.2: true, 0.3: false} {
		g := NewGroup(0, &sums{})
		g.AddArrivals(WholeOrDecode, 0, 5*second, arrived, true)
		g.AddArrivals(WholeOrDecode, 5*second, 100*second, 0, true)
		g.AddSpell(WholeOrDecode, Spell{To: 100 * second, Served: true})
		_, idle := g.OutageIfGone()
		assert.Equal(t, want, idle, arrived)
	}
}
