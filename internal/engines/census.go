package engines

import (
	"math"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// census counts a group's engines by leg and by state, as of the last takeCensus.
type census struct {
	present, answering, serving [health.NumLegs]int
	// mayServe also counts those that have failed only one scrape.
	mayServe     [health.NumLegs]int
	wasAnswering map[*engine]bool
	stalled      int
	// silent have had no scrape for a while: neither an answer, nor a failure, nor a stale marker.
	silent []*engine
	// horizon is the time until which it is known of every present engine whether it served.
	horizon int64
}

func (c *census) anyPresent() bool { return c.present != [health.NumLegs]int{} }

func newCensus() census { return census{horizon: math.MaxInt64, wasAnswering: map[*engine]bool{}} }

func (t *Tracker) takeCensus(now time.Time) {
	for _, g := range t.groups {
		g.census = newCensus()
	}
	for _, e := range t.engines {
		if !e.isFollowed() {
			continue
		}
		for g := range t.groupsOf(e) {
			g.addEngine(e, t.isPresent(e, now))
		}
	}
}

func (c *census) addEngine(e *engine, isPresent bool) {
	if !isPresent {
		c.silent = append(c.silent, e)
		return
	}
	c.present[e.leg]++
	c.horizon = min(c.horizon, e.health.KnownUntil)
	if e.health.At == e.health.AnsweredAt {
		c.answering[e.leg]++
		c.wasAnswering[e] = true
	}
	if e.health.MayServe() {
		c.mayServe[e.leg]++
	}
	switch e.health.State {
	case tally.Serving:
		c.serving[e.leg]++
	case tally.Stalled:
		c.stalled++
	default:
	}
}
