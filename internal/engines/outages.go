package engines

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// noPolicy stands for all the engines of a group, whichever policies take them.
const noPolicy = -1

// group is the engines that one policy selects, and that share the values of the dimensions.
type group struct {
	*health.Group
	// lag is how far the time of its latest scrape was behind our clock.
	lag time.Duration
	census
}

// outage returns the current outage, or nil. An engine that serves again ends it, even before that time is counted.
func (g *group) outage() *tally.Outage {
	if g.hasEveryLeg(g.serving) {
		return nil
	}
	return g.Outage()
}

// awaitsSuccessor reports whether a new engine may be serving already, and not have been scraped yet.
func (g *group) awaitsSuccessor(now time.Time) bool {
	return g.Outage() == nil && g.Interval > 0 && !scrape.IsGap(now.UnixNano()-g.LastServed(), g.Interval)
}

func (g *group) hasEveryLeg(engines [health.NumLegs]int) bool {
	return engines[health.WholeOrDecode] > 0 && (engines[health.Prefill] > 0 || !g.NeedsPrefill())
}

// groupCounter is the health.Counter of one group.
type groupCounter struct {
	*Tracker
	id tally.GroupID
}

func (c groupCounter) AddTime(at int64, followed, outage float64) {
	if c.id.Policy != noPolicy {
		c.add(at, func(counts tally.Engines) { counts.AddTime(followed, outage) })
	} else if c.OnOutage != nil {
		c.OnOutage(c.id.Group, outage)
	}
}

func (c groupCounter) AddDemand(at int64, expected, found float64) {
	if c.id.Policy != noPolicy {
		c.add(at, func(counts tally.Engines) { counts.AddDemand(expected, found) })
	} else {
		c.countUnselected(at, func(_ int, counts tally.Engines) { counts.AddDemand(expected, found) })
	}
}

func (c groupCounter) add(at int64, fill func(tally.Engines)) {
	counts := tally.NewEngines(c.policies[c.id.Policy].Policy)
	fill(counts)
	c.sink(c.id, counts, at)
}

// groupIDs yields the groups whose availability depends on the engine. A server that has only gauges is in no policy's group.
func (e *engine) groupIDs() iter.Seq[tally.GroupID] {
	return func(yield func(tally.GroupID) bool) {
		if !yield(e.groupID(noPolicy)) || !e.target.hasSeries {
			return
		}
		for i := range e.policies.All() {
			if !yield(e.groupID(i)) {
				return
			}
		}
	}
}

// groupsOf yields the same groups, and makes those that are missing.
func (t *Tracker) groupsOf(e *engine) iter.Seq[*group] {
	return func(yield func(*group) bool) {
		for id := range e.groupIDs() {
			if t.groups[id] == nil {
				t.groups[id] = &group{Group: health.NewGroup(e.last.At, groupCounter{t, id}), census: newCensus()}
			}
			if !yield(t.groups[id]) {
				return
			}
		}
	}
}

func (t *Tracker) addSpell(e *engine, s health.Spell) {
	for g := range t.groupsOf(e) {
		g.AddSpell(e.leg, s)
	}
}

// countOutages counts each group's time up to its horizon. A scrape waits for the quiet time before it is counted.
func (t *Tracker) countOutages(now time.Time, quiet time.Duration) {
	t.takeCensus(now)
	for id, g := range t.groups {
		if !t.fromFiles { // Silent engines expire well within this, so a longer step is a clock that leapt.
			g.MaxStep = int64(2*expiry + t.cfg.FlushInterval)
		}
		if g.stalled == 0 {
			g.EndStall()
		}
		switch {
		case g.anyPresent():
			t.countPresent(g, now, quiet)
		case len(g.silent) > 0: // Nothing says whether they serve.
			g.CountUntil(g.LastServed())
			continue
		default:
			t.countGone(id, g, now.Add(-quiet-g.lag))
		}
		if id.Policy == noPolicy && t.OnOutage != nil && t.groups[id] != nil {
			t.OnOutage(id.Group, 0)
		}
	}
}

// countPresent counts the time of a group that has an engine whose scrapes still come.
func (t *Tracker) countPresent(g *group, now time.Time, quiet time.Duration) {
	// The scraper works, so an engine that stays silent is gone.
	for _, e := range g.silent {
		if t.silence(e, now) > 2*e.silenceLimit() {
			t.remove(e, e.health.At+int64(e.silenceLimit()))
		}
	}
	if g.present[health.Prefill] == 0 {
		g.NotePrefillGone()
	}
	if g.stalled == 0 && !g.hasEveryLeg(g.serving) && g.awaitsSuccessor(now.Add(-quiet)) {
		g.horizon = min(g.horizon, g.LastServed())
	}
	g.CountUntil(g.horizon)
}

// countGone counts the outage of a group that has no engine left, until retire_after. A group that was idle was scaled to zero, and retires at once.
func (t *Tracker) countGone(id tally.GroupID, g *group, now time.Time) {
	start, idle := g.OutageIfGone()
	retireAt := start + int64(t.cfg.RetireAfter)
	if g.awaitsSuccessor(now) {
		g.CountUntil(start)
		return
	}
	if idle {
		retireAt = start
	}
	g.CountUntil(min(now.UnixNano(), retireAt))
	if now.UnixNano() >= retireAt {
		g.CloseOutages(math.MaxInt64)
		delete(t.groups, id)
	}
}

// forgetGroupsOf drops the groups that an engine's expiry leaves empty. Silence alone must not start an outage.
func (t *Tracker) forgetGroupsOf(e *engine) {
	for id := range e.groupIDs() {
		if g := t.groups[id]; g != nil && slices.Contains(g.silent, e) && !g.anyPresent() {
			delete(t.groups, id)
		}
	}
}
