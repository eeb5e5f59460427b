package engines

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestKilled(t *testing.T) {
	crash, gone := times(20, failed), append([]string{removed}, times(19, "")...)
	for claim, c := range map[string]struct {
		// The first pod holds 20 requests at its last good scrape. Some spans end after it, and then come its other pages.
		sender string
		spans  int
		then   []string
		peer   bool
		killed float64
	}{
		"a crash kills what was held":                      {then: crash, killed: 20},
		"so does a removal with no spans after it":         {then: gone, killed: 20},
		"and a restart between two scrapes":                {then: working(1, 20), killed: 20},
		"one failed scrape kills nothing":                  {then: slices.Concat([]string{failed}, busy(22, 20, 5)[3:])},
		"nor do several, if the engine lived on":           {then: slices.Concat(times(4, failed), busy(19, 20, 5)[3:])},
		"a replica that drained kills nothing":             {sender: "pod-0", spans: 20, then: gone, peer: true},
		"one that nearly drained kills the rest":           {sender: "pod-0", spans: 16, then: gone, peer: true, killed: 4},
		"one that did not had taken others in their place": {sender: "pod-0", spans: 12, then: gone, peer: true, killed: 20},
		"unnamed spans are those of the only engine":       {spans: 20, then: gone},
		"or of the one whose sender fell silent":           {spans: 20, then: gone, peer: true},
	} {
		f, peer := newFleet(t, "server.ttft: 1s"), times(23, "")
		if c.peer {
			peer = busy(23, 2, 5)
		}
		f.run(busy(3, 20, 5), peer).spans(c.sender, c.spans).run(c.then, peer[3:])
		assert.Equal(t, c.killed, f.sum.Killed(), claim)
		assert.Empty(t, f.deaths, claim)
	}
}

func TestAPeersSpansAreNoSignOfADrain(t *testing.T) {
	for _, sender := range []string{"pod-1", ""} {
		f, peer := newFleet(t, "server.ttft: 1s"), busy(23, 2, 5)
		f.run(busy(3, 20, 5), peer)
		for _, page := range peer[3:] {
			f.spans(sender, 5).scrape(failed, page)
		}
		assert.Equal(t, 20.0, f.sum.Killed(), sender)
	}
}

func TestADeathIsCountedOnceItsSpansHaveHadTimeToCome(t *testing.T) {
	f := newFleet(t, "server.ttft: 1s").run(busy(3, 20, 5))
	assert.Zero(t, f.run(times(14, failed)).sum.Killed())
	assert.Equal(t, 20.0, f.scrape(failed).sum.Killed())
	assert.Equal(t, 20.0, f.run(times(5, failed)).run(working(1, 9)).sum.Killed(), "its return kills none again")
}

func TestADeathIsCountedOnceAcrossAStopOfTheCollector(t *testing.T) {
	f := newFleet(t, "server.ttft: 1s").run(busy(3, 20, 5)).run(times(3, failed)).restart()
	assert.Equal(t, 20.0, f.run(times(20, failed)).run(working(1, 9)).sum.Killed())
}

func TestAnEngineWhoseSpansKeepComingServes(t *testing.T) {
	f := newFleet(t, "server.ttft: 1s").run(busy(3, 20, 5))
	for range 30 {
		f.spans("pod-0", 5).scrape(failed)
	}
	assert.Equal(t, []string{"pod-0"}, f.condition().Unscraped)
	assert.Nil(t, f.condition().Outage)
	assert.Zero(t, f.sum.Killed()+f.sum.OutageSeconds()+f.sum.TurnedAway())

	assert.NotNil(t, f.run(times(8, failed)).condition().Outage, "it is down once they stop")
}

func TestACrashLoopLeavesNothingBehind(t *testing.T) {
	f := newFleet(t, "server.ttft: 1s")
	for life := range 100 {
		f.scrape(served(5, 0, load{firstTokens: 8, finished: 5, tokens: 50, running: 3}) + created(1+life))
		assert.LessOrEqual(t, len(f.deaths), 4)
	}
	assert.Equal(t, 3.0*99, f.wait(30*time.Second).sum.Killed())
	f.wait(20 * time.Minute)
	assert.Empty(t, f.engines)
	assert.Empty(t, f.groups)
}

func TestAnEngineThatFallsSilentAmongItsPeersIsTakenForGone(t *testing.T) {
	f, peer := newFleet(t, "server.ttft: 1s"), busy(50, 2, 5)
	f.run(busy(3, 20, 5), peer).run(times(18, ""), peer[3:])
	assert.Empty(t, f.deaths, "its scrapes may only be late")
	assert.Equal(t, 20.0, f.run(times(25, ""), peer[21:]).sum.Killed())
}
