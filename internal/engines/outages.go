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

// group is the engines that one policy takes, and that share the values of the dimensions.
type group struct {
	*health.Group
	// lag is how far the time of its latest scrape was behind our clock.
	lag time.Duration
	// The rest is as of the last roll call.
	census
}

// census is how a group's engines stand.
type census struct {
	present, answering, serving [health.NumLegs]int
	// mayServe also has those that have failed only one scrape.
	mayServe     [health.NumLegs]int
	wasAnswering map[*engine]bool
	stalled      int
	// silent have not been heard of for a while, with no word of why.
	silent []*engine
	// horizon is the time until which all that are present have told.
	horizon int64
}

func newCensus() census { return census{horizon: math.MaxInt64, wasAnswering: map[*engine]bool{}} }

// outage returns the one that goes on. An engine that serves again ends it, though that time is not yet counted.
func (g *group) outage() *tally.Outage {
	if g.hasEveryLeg(g.serving) {
		return nil
	}
	return g.Outage()
}

// awaitsSuccessor tells that another engine may be serving already, and not have been scraped yet.
func (g *group) awaitsSuccessor(now time.Time) bool {
	return g.Outage() == nil && g.Interval > 0 && !scrape.IsGap(now.UnixNano()-g.LastServed(), g.Interval)
}

func (g *group) hasEveryLeg(engines [health.NumLegs]int) bool {
	return engines[health.WholeOrDecode] > 0 && (engines[health.Prefill] > 0 || !g.NeedsPrefill())
}

// groupCounter passes a group's counts on.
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

// groupIDs yields the groups whose availability depends on the engine. A policy has nothing to do with a server that has only gauges.
func (e *engine) groupIDs() iter.Seq[tally.GroupID] {
	return func(yield func(tally.GroupID) bool) {
		if !yield(tally.GroupID{Policy: noPolicy, Group: e.group}) || !e.target.hasSeries {
			return
		}
		for i := range e.policies.All() {
			if !yield(tally.GroupID{Policy: i, Group: e.group}) {
				return
			}
		}
	}
}

// groupsOf makes those that are missing.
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

func (t *Tracker) takeCensus(now time.Time) {
	for _, g := range t.groups {
		g.census = newCensus()
	}
	for _, e := range t.engines {
		if !e.isFollowed() {
			continue
		}
		for g := range t.groupsOf(e) {
			g.add(e, t.isPresent(e, now))
		}
	}
}

func (r *census) add(e *engine, isPresent bool) {
	if !isPresent {
		r.silent = append(r.silent, e)
		return
	}
	r.present[e.leg]++
	r.horizon = min(r.horizon, e.health.KnownUntil)
	if e.health.At == e.health.AnsweredAt {
		r.answering[e.leg]++
		r.wasAnswering[e] = true
	}
	if e.health.MayServe() {
		r.mayServe[e.leg]++
	}
	switch e.health.State {
	case tally.Serving:
		r.serving[e.leg]++
	case tally.Stalled:
		r.stalled++
	default:
	}
}

// countOutages counts the time of which every engine that is present has told. A scrape takes the quiet time to be counted.
func (t *Tracker) countOutages(now time.Time, quiet time.Duration) {
	t.takeCensus(now)
	for id, g := range t.groups {
		if !t.fromFiles { // Silent engines are forgotten sooner.
			g.MaxStep = int64(2*expiry + t.cfg.FlushInterval)
		}
		if g.stalled == 0 {
			g.EndStall()
		}
		switch {
		case g.present != [health.NumLegs]int{}:
			// Its peers are heard, so the silence is its own.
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

// countGone follows a group that has no engine left. One that was idle has been scaled to zero.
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
	if g.CountUntil(min(now.UnixNano(), retireAt)); now.UnixNano() >= retireAt {
		g.CloseOutages(math.MaxInt64)
		delete(t.groups, id)
	}
}

// forgetGroupsOf keeps the groups of an engine that expired in silence from being taken for gone.
func (t *Tracker) forgetGroupsOf(e *engine) {
	for id := range e.groupIDs() {
		if g := t.groups[id]; g != nil && slices.Contains(g.silent, e) && g.present == [health.NumLegs]int{} {
			delete(t.groups, id)
		}
	}
}
