package replicas

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Each case that is not slow is kept from it by one threshold alone.
func TestWhatMakesAReplicaSlow(t *testing.T) {
	const afterWarmUp = 5 * time.Minute
	for name, c := range map[string]struct {
		from                         time.Duration
		cells                        int64
		requests, missed, peerMissed float64
		want                         tally.Trouble
	}{
		"a lasting excess":       {afterWarmUp, 6, 100, 30, 10, tally.Slow},
		"within chance":          {afterWarmUp, 6, 10, 3, 1, tally.NoTrouble},
		"one burst":              {afterWarmUp, 4, 100, 30, 10, tally.NoTrouble},
		"too small to name":      {afterWarmUp, 6, 10_000, 1400, 1000, tally.NoTrouble},
		"mostly in a cold start": {0, 6, 100, 30, 10, tally.NoTrouble},
	} {
		engine, peer := &member{}, &member{}
		for i := range c.cells {
			for m, missed := range map[*member]float64{engine: c.missed, peer: c.peerMissed} {
				m.cellFrom(int64(c.from) + i*shortestCell).ended = tally.Outcomes{tally.OfferedMet: c.requests - missed, tally.OfferedMissed: missed}
			}
		}
		markSlow([]*member{engine, peer}, shortestCell)
		assert.Equal(t, c.want, engine.Trouble, name)
		assert.Equal(t, tally.NoTrouble, peer.Trouble, name)
	}
}
