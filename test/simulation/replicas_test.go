package simulation

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/memoryhost"
)

// troubles are what slo.engine.trouble said of a run, as "name trouble".
type troubles struct{ ever, atTheEnd []string }

func askTroubles(t *testing.T, s fleetsim.Scenario) (said troubles) {
	run := fleetsim.Simulate(s)
	synctest.Test(t, func(t *testing.T) {
		c := &collector{t: t, scenario: s, window: 5 * time.Minute, host: memoryhost.New()}
		sleepUntil(0)
		c.start()
		for _, e := range run.Events {
			sleepUntil(e.At)
			c.receive(e)
		}
		ever := map[string]bool{}
		for _, series := range c.backend.Find("slo.engine.trouble") {
			named := series.Attributes["slo.engine.name"] + " " + series.Attributes["slo.trouble"]
			if ever[named] = true; !series.Stale() {
				said.atTheEnd = append(said.atTheEnd, named)
			}
		}
		said.ever = slices.Sorted(maps.Keys(ever))
		c.stop()
	})
	return said
}

// busyFleet has equal replicas, which miss a tight limit now and then. Half of the seeds have a surge.
func busyFleet(seed uint64, replicas int) fleetsim.Scenario {
	dice := rand.New(rand.NewPCG(seed, 0))
	s := fleetsim.Default()
	s.Seed = seed
	s.Models[0].Replicas = replicas
	s.Scraping.Interval = 15 * time.Second
	s.Engine.MaxBatch = 8
	s.Clients.OutputTokens = 50
	s.Load = []fleetsim.Phase{{For: 6 * time.Minute, Rate: float64(replicas) * (1 + 2.5*dice.Float64())}}
	s.Policy = fleetsim.Policy{TTFT: 100 * time.Millisecond, Target: 0.99}
	s.Tracing = []fleetsim.Tracing{fleetsim.NamedSpans, fleetsim.NoSpans}[seed%2]
	if seed%4 < 2 {
		s.Faults = []fleetsim.Fault{{Kind: fleetsim.Surge, At: 3 * time.Minute, For: 30 * time.Second, Factor: 1.5}}
	}
	return s
}

func TestHealthyFleetsSeldomHaveASlowReplica(t *testing.T) {
	sizes := []int{3, 4, 5, 6, 8, 3, 4, 12, 20, 50}
	runs, named := 2*len(sizes)*max(1, *seeds/300), 0
	for seed := range runs {
		said := askTroubles(t, busyFleet(uint64(seed), sizes[seed/2%len(sizes)]))
		if len(said.ever) > 0 {
			t.Log("seed", seed, "names", said.ever)
			named++
		}
	}
	t.Logf("%d of %d runs name a replica", named, runs)
	assert.LessOrEqual(t, named, runs/20)
}

func TestAReplicaInTroubleIsNamedUntilItIsOver(t *testing.T) {
	for _, c := range []struct {
		fault    fleetsim.Fault
		patience time.Duration
		trouble  string
	}{
		{fleetsim.Fault{Kind: fleetsim.Slowdown, Factor: 2}, 0, "slow"},
		{fleetsim.Fault{Kind: fleetsim.Hang}, 30 * time.Second, "stalled"}, // It may freeze while idle, and then only leavers tell.
		{fleetsim.Fault{Kind: fleetsim.Starvation}, 0, "starved"},
		{fleetsim.Fault{Kind: fleetsim.Crash}, 0, "down"},
	} {
		for seed := range uint64(2) {
			s := busyFleet(2+seed, 4)
			t.Run(fmt.Sprint(c.fault.Kind, " with ", s.Tracing), func(t *testing.T) {
				c.fault.At, c.fault.Replica, c.fault.For = 2*time.Minute, 1, 0
				s.Load[0].Rate = 6
				s.Clients.Patience = c.patience
				s.Faults = []fleetsim.Fault{c.fault}
				assert.Equal(t, []string{"chat-2 " + c.trouble}, askTroubles(t, s).atTheEnd)

				s.Faults[0].For, s.Load[0].For = 3*time.Minute, 12*time.Minute
				said := askTroubles(t, s)
				assert.Contains(t, said.ever, "chat-2 "+c.trouble)
				assert.Empty(t, said.atTheEnd)
			})
		}
	}
}

func TestPodsThatComeAndGoLeaveNoSeries(t *testing.T) {
	s := busyFleet(2, 6)
	s.Load[0].For = 20 * time.Minute
	for at := time.Minute; at < 18*time.Minute; at += 3 * time.Minute {
		s.Faults = append(s.Faults, fleetsim.Fault{Kind: fleetsim.RollingUpdate, At: at, For: 15 * time.Second})
	}
	assert.Empty(t, askTroubles(t, s).ever)
}
