package integration

import (
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

const defaultSeeds = 60

var seeds = flag.Uint64("seeds", defaultSeeds, "how many simulated fleets go through the rules")

// The classes of runs and incidents. The first four are the harms that must page.
const (
	anOutage    = "outage"
	aStall      = "stall"
	manyOverdue = "overdue"
	acuteBurn   = "acute burn"

	healthyRun = "healthy"
	// lesserHarm need not page: it is brief, small, or only possible.
	lesserHarm = "lesser harm"
	// hiddenHang need not page: the gauges prove nothing, and no client gives up.
	hiddenHang = "hidden hang"
	// looksDead has failed scrapes and no spans, which is all that a dead engine shows.
	looksDead = "healthy, and looks dead"
)

const (
	minRequests = 10
	// harmMargin is how far harm must pass a threshold, since the rules' minute is not quite the clients'.
	harmMargin = 1.2
)

// harm tells from the simulator's truth how bad an incident is.
type harm struct {
	fleetsim.Incident
	run *fleetsim.Run
}

// class names what has been true for the minute before a time.
func (h harm) class(at time.Duration) string {
	model := h.run.Scenario.Models[slices.IndexFunc(h.run.Scenario.Models, func(m fleetsim.Model) bool { return m.Name == h.Model })]
	inLastMinute := func(t time.Duration) bool { return at-time.Minute <= t && t < at }
	missed := h.count(func(r *fleetsim.Request) bool { return isCertainMiss(r) && inLastMinute(r.MissedAt) })
	met := h.count(func(r *fleetsim.Request) bool { return r.Outcome == fleetsim.Met && inLastMinute(r.End) })
	acuteShare := max(0.25, 14.4*(1-h.run.Scenario.Policy.Target))
	switch {
	case h.FirstHarm == 0 || at > h.End:
		return lesserHarm
	case (h.Kind == fleetsim.Crash || h.Kind == fleetsim.Replacement) && model.Replicas == 1 && model.PrefillReplicas == 0:
		return anOutage
	case h.Kind == fleetsim.Hang && missed > 0:
		return aStall
	case min(h.overdue(at), h.overdue(at-15*time.Second), h.overdue(at-30*time.Second)) >= harmMargin*minRequests:
		return manyOverdue
	case missed >= harmMargin*minRequests && missed > harmMargin*acuteShare*(met+missed):
		return acuteBurn
	}
	return lesserHarm
}

func isCertainMiss(r *fleetsim.Request) bool {
	return r.Outcome.IsMiss() && r.Outcome != fleetsim.Killed && r.Outcome != fleetsim.TurnedAway && r.BlindSpot == fleetsim.Visible
}

// overdue counts the requests that are past a limit, and still wait for a first token.
func (h harm) overdue(at time.Duration) float64 {
	return h.count(func(r *fleetsim.Request) bool {
		return isCertainMiss(r) && r.MissedAt <= at && at < r.End && (r.FirstToken == 0 || at < r.FirstToken)
	})
}

func (h harm) count(matches func(*fleetsim.Request) bool) (count float64) {
	for _, r := range h.run.Requests {
		if r.Model == h.Model && matches(r) {
			count++
		}
	}
	return count
}

// lastsUntil is the last time at which the harm is still one that must page.
func (h harm) lastsUntil() time.Duration {
	at := h.FirstHarm + time.Minute
	for h.class(at+scrapeInterval) != lesserHarm {
		at += scrapeInterval
	}
	return at
}

// firstTrouble is when a request first missed or an engine first stopped, or never.
func firstTrouble(run *fleetsim.Run) time.Duration {
	first := never
	for _, r := range run.Requests {
		if r.Outcome.IsMiss() {
			first = min(first, r.MissedAt)
		}
	}
	for _, incident := range run.Incidents {
		if incident.Kind.StopsEngine() {
			first = min(first, incident.Start)
		}
	}
	return first
}

// An incident must page if, a minute after its first harm, it is an outage or a stall, has minRequests overdue,
// or passes the acute threshold. Nothing may page before the first trouble. Each seed has one layout.
func TestSeededFleetsPageForIncidentsAlone(t *testing.T) {
	var mu sync.Mutex
	counts, played := map[string]int{}, uint64(0)
	var delays []time.Duration
	note := func(class string, delay ...time.Duration) {
		mu.Lock()
		defer mu.Unlock()
		counts[class]++
		delays = append(delays, delay...)
	}
	t.Run("seed", func(t *testing.T) {
		for seed := uint64(1); seed <= *seeds; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				played++
				t.Parallel()
				s, l := fleetsim.Draw(seed), layouts[seed%uint64(len(layouts))]
				if s.SplitsPrefill() {
					l = central // Both legs of a request must reach one Collector.
				}
				defer func() {
					if t.Failed() {
						t.Logf("%s\n%v", l, s)
					}
				}()
				checkPages(t, fleetsim.Simulate(s), l, note)
			})
		}
	})
	if played < defaultSeeds {
		return
	}
	for _, class := range []string{anOutage, aStall, manyOverdue, acuteBurn, healthyRun} {
		assert.Positive(t, counts[class], "no seed is of the class %q", class)
	}
	require.GreaterOrEqual(t, len(delays), defaultSeeds/6, "too few incidents had to page")
	slices.Sort(delays)
	t.Logf("%v; seconds to a page: median %.0f, worst %.0f", counts, delays[len(delays)/2].Seconds(), slices.Max(delays).Seconds())
}

func checkPages(t *testing.T, run *fleetsim.Run, l layout, note func(class string, delay ...time.Duration)) {
	h, trouble := l.watch(t, run), firstTrouble(run)
	if run.Scenario.Tracing == fleetsim.NoSpans && run.Scenario.Has(fleetsim.ScrapeFailure) {
		note(looksDead)
	} else {
		require.Empty(t, h.firedBy(trouble, "page"), "a page with no trouble:\n%v", h)
		if trouble == never {
			note(healthyRun)
		}
	}
	for _, incident := range run.Incidents {
		harm := harm{incident, run}
		switch class := harm.class(incident.FirstHarm + time.Minute); {
		case incident.GaugesProveNothing && run.Scenario.Clients.Patience == 0:
			note(hiddenHang)
		case class != lesserHarm:
			note(class, h.requirePage(incident.Model, incident.FirstHarm, harm.lastsUntil()))
		case incident.FirstHarm > 0:
			note(lesserHarm)
		}
	}
}
