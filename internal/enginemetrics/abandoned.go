package enginemetrics

import (
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// countAbandoned takes the steps of the engines that a scrape has moved on.
func (t *Tracker) countAbandoned(g *target, at int64, moved []*engine) {
	engines, counted := g.behindHTTPCounters()
	for _, e := range moved {
		switch {
		case e == g.server, e.kind.Gateway:
		case counted && len(e.step.ttft)+len(e.step.e2e) > maxPending: // The server's points never have the engine's times.
			g.server.step = step{broken: true}
			t.countForEngine(e, at)
		case (!counted || !e.kind.BehindHTTPCounters) && e.hasWholeStep(at):
			t.countForEngine(e, at)
		}
	}
	switch {
	case g.server == nil:
	case !counted:
		g.server.step, g.http.at = step{}, 0
	case g.httpSeenAt() == at && g.server.hasWholeStep(at) && !slices.ContainsFunc(engines, func(e *engine) bool { return !e.hasWholeStep(at) }):
		t.countForServer(g, engines, at)
	}
}

// hasWholeStep tells that no series which the last scrape had is still to come for this one. A restart ends those of the responses.
func (e *engine) hasWholeStep(at int64) bool {
	for _, role := range []source.Role{
		source.TTFT, source.E2E, source.Calls, source.GeneratedTokens, source.Running, source.Waiting, source.HTTPDuration, source.Answered,
	} {
		seen := max(e.seenAt(role), e.levels[role].at)
		if seen != 0 && seen != at && seen >= e.previousAt && (role != source.Answered || e.restartedAt != at) {
			return false
		}
	}
	return true
}

// countForEngine goes by the TTFT rule and by the engine's own aborts.
func (t *Tracker) countForEngine(e *engine, at int64) {
	s := e.step
	e.step = step{}
	d := departures{step: &s, at: at, count: s.byTTFT + s.aborted(), hadToken: s.byTTFT, running: e.level(source.Running), waiting: e.level(source.Waiting)}
	d.startedWith, e.lastRunning, e.lastWaiting = d.running, d.running, d.waiting
	t.handOut(e, at, d.count, e.leavers.drivenAway(d, t.policies, e.policies), tally.Unexplained, 0)
	e.health.unserved, e.health.inProgress = e.health.unserved+s.aborted(), e.leavers.withToken
}

// countForServer goes by the HTTP counters, of which all the engines of a server have one set.
func (t *Tracker) countForServer(g *target, engines []*engine, at int64) {
	h, own := &g.http, g.server.step
	s, calls := step{}, 0.0
	d := departures{step: &s, at: at, prompt: true, frozen: true}
	var policies selector.PolicySet
	for _, e := range engines {
		s.merge(&e.step)
		calls += e.callsInStep(h.at == 0)
		d.running, d.waiting = d.running+e.level(source.Running), d.waiting+e.level(source.Waiting)
		if d.startedWith += e.leavers.withToken; !e.leavers.started {
			d.startedWith += e.level(source.Running)
		}
		d.frozen, policies = d.frozen && e.isFrozen(), policies|e.policies
	}
	matched := !s.broken && !own.broken && s.restarted == own.restarted && (h.at == 0 || len(engines) == h.engines) && g.responsesAreOfThisStep(engines)
	s.merge(&own)
	for _, e := range g.engines {
		if !slices.Contains(engines, e) { // Rejections have no rank's label.
			s.sums[source.Rejected] += e.step.sums[source.Rejected]
		}
	}

	var found, rejected, unserved float64
	switch {
	case matched:
		// An engine's error is a 5xx if the call was not streamed, and a finished call either way.
		errors := s.sums[source.ServerErrors] - s.sums[source.Rejected]
		finishedWithError := min(max(0, errors), s.ended[tally.EngineFailed])
		answered := s.sums[source.Answered] + finishedWithError
		// An abort that is not among the calls would be found twice.
		answered -= s.aborted() - min(s.aborted(), max(0, calls-s.served()))
		idle := d.running+d.waiting == 0 && engines[0].levels[source.Running].at == at
		found = h.rise(httpStep{at, g.server.interval().Seconds(), answered, calls, idle, s.restarted})
		rejected, unserved = h.rejected(errors-finishedWithError, at), max(0, answered-calls)+s.aborted()
	case h.at == 0:
		found, d.hadToken = s.byTTFT, s.byTTFT
	case s.served()+s.sums[source.Answered] > 0:
		h.skipped = true
	}
	d.count, d.unconfirmed = found+s.aborted(), h.gap.waiting()
	if h.batched {
		t.warnBatched()
	}
	t.shareOut(engines, at, d.count, h.leavers.drivenAway(d, t.policies, policies), rejected)
	for _, e := range engines {
		others := d.running - e.level(source.Running)
		e.health.unserved, e.health.inProgress = e.health.unserved+unserved, h.leavers.withToken-d.unconfirmed-others
	}
	for _, e := range g.engines {
		if e.kind.BehindHTTPCounters {
			e.step, e.leavers = step{}, leavers{}
		}
	}
	g.server.step, h.at, h.engines = step{}, at, len(engines)
}

// callsInStep falls back on the e2e histogram, which counts each choice of a call.
// The first responses of a server's life answer all the calls that it has finished.
func (e *engine) callsInStep(first bool) float64 {
	role := source.Calls
	if e.seenAt(role) == 0 {
		role = source.E2E
	}
	if last := e.series[seriesID{role: role}]; first && last != nil {
		return last.total
	}
	return e.step.sums[role]
}

// responsesAreOfThisStep tells the first use of a series from one that had only been missing from the scrapes.
func (g *target) responsesAreOfThisStep(engines []*engine) bool {
	const generousSkew = 0.25
	s := &g.server.step
	responses := s.sums[source.Answered] + s.sums[source.ServerErrors]
	switch timed := g.server.seenAt(source.HTTPDuration); {
	case g.server.scrapes < 2 && timed != 0, engines[0].scrapes < 2:
		return false
	case g.http.at == 0 && !s.firstUse:
		return false
	case timed != 0:
		return responses <= (1+generousSkew)*max(s.sums[source.HTTPDuration], g.server.lastGain(source.HTTPDuration))+minSkew
	default:
		return g.http.at != 0 || !slices.ContainsFunc(engines, func(e *engine) bool {
			ended := e.series[seriesID{role: source.E2E}]
			return ended == nil || ended.before > 0
		})
	}
}

// lastGain is what a role's series gained at their last point.
func (e *engine) lastGain(role source.Role) (sum float64) {
	for id, s := range e.series {
		if id.role == role && s.previousAt != 0 {
			sum += s.total - s.before
		}
	}
	return sum
}

// shareOut divides a server's counts among its engines, by their queues and by the first tokens that they did not finish.
func (t *Tracker) shareOut(engines []*engine, at int64, abandoned float64, drivenAway map[int]float64, rejected float64) {
	weights, sum := make([]float64, len(engines)), 0.0
	for i, e := range engines {
		const tieBreak = 1e-3
		queued, running := e.level(source.Waiting), e.level(source.Running)
		unfinished := e.step.sums[source.TTFT] - e.step.served() + e.lastRunning - running
		weights[i] = e.lastWaiting + queued + max(0, unfinished) + tieBreak*(1+running+e.step.served())
		sum, e.lastRunning, e.lastWaiting = sum+weights[i], running, queued
	}
	for i, e := range engines {
		share := weights[i] / sum
		if sum -= weights[i]; i == len(engines)-1 {
			share = 1
		}
		own, ownRejected, ownDriven := math.Round(abandoned*share), math.Round(rejected*share), map[int]float64{}
		for p, count := range drivenAway {
			ownDriven[p] = math.Round(count * own / max(1, abandoned))
			drivenAway[p] -= ownDriven[p]
		}
		abandoned, rejected = abandoned-own, rejected-ownRejected
		t.handOut(e, at, own, ownDriven, tally.Stopped, ownRejected)
		t.count(e, at, func(_ int, counts tally.Engines) { counts.AddResults([tally.NumResults]float64{}, true) })
	}
}

// handOut counts one engine's abandoned requests. Those not driven away are of the other kind.
func (t *Tracker) handOut(e *engine, at int64, abandoned float64, drivenAway map[int]float64, other tally.AbandonedKind, rejected float64) {
	if abandoned+rejected == 0 {
		return
	}
	if t.OnLoss != nil {
		t.OnLoss(e.policies, abandoned+rejected, 0)
	}
	t.count(e, at, func(policy int, counts tally.Engines) {
		counts.AddResults([tally.NumResults]float64{tally.Rejected: rejected}, true)
		counts.AddAbandoned(tally.DrivenAway, drivenAway[policy])
		counts.AddAbandoned(other, abandoned-drivenAway[policy])
	})
}

// release counts the rises that wait for a next scrape, once that is overdue.
func (t *Tracker) release(g *target, overdue func(*engine) bool) {
	engines, counted := g.behindHTTPCounters()
	for _, e := range g.engines {
		if (!counted || !e.kind.BehindHTTPCounters) && overdue(e) {
			e.step.byTTFT += e.ttftRule.floor.release()
			if e.step.byTTFT+e.step.aborted() > 0 {
				t.countForEngine(e, e.settledAt)
			}
		}
	}
	if !counted || g.http.gap.waiting() == 0 || !overdue(engines[0]) {
		return
	}
	d := departures{step: &step{}, at: g.http.at, count: g.http.gap.release()}
	var policies selector.PolicySet
	for _, e := range engines {
		d.running, d.waiting, policies = d.running+e.level(source.Running), d.waiting+e.level(source.Waiting), policies|e.policies
	}
	t.shareOut(engines, g.http.at, d.count, g.http.leavers.drivenAway(d, t.policies, policies), 0)
}
