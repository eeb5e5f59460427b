package enginemetrics

import (
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// health is whether one engine serves. Its times are those of scrapes, but for seen.
type health struct {
	state tally.Health
	// at is the last scrape that told, and seen when that came. Both are zero for an engine that was removed.
	at   int64
	seen time.Time
	// progressAt is the last scrape that showed new tokens.
	progressAt int64
	// knownUntil is how far the time has been put down as served or as an outage.
	knownUntil int64
	// aliveAt is its last sign of life: new tokens, or holding no request.
	aliveAt int64
	holding bool
	// unserved is the requests that ended with their clients gone since the last scrape, and left those that did as the tokens stopped.
	unserved, left float64
	// inProgress is the requests with a first token that have not ended in any way.
	inProgress float64
	// stuck tells that the load gauges show requests that are gone.
	stuck         bool
	failedScrapes int
}

var tokenRoles = []source.Role{source.PromptTokens, source.GeneratedTokens}

func (e *engine) hasLoad() bool {
	return e.levels[source.Running].at != 0 || e.levels[source.Waiting].at != 0
}

// hasHealth tells an engine from another set of labels of the same one.
func (e *engine) hasHealth() bool {
	if e.kind.Gateway {
		return false
	}
	return e.hasLoad() || (!e.target.hasLoad && e.seenAt(source.TTFT, source.E2E) != 0)
}

// isFrozen tells that the engine counted no token in either of the last two steps.
func (e *engine) isFrozen() bool {
	return e.seenAt(tokenRoles...) == e.settledAt && e.health.progressAt != 0 && e.health.progressAt < e.previousAt
}

// noteProgress takes first tokens and gaps for signs of life too, since some engines count tokens only at the finish.
func (e *engine) noteProgress(gains []gain, at int64) {
	g := e.target
	if slices.ContainsFunc(gains, func(g gain) bool {
		return (g.role == source.TTFT || g.role == source.ITL || slices.Contains(tokenRoles, g.role)) && g.counts.total() > 0
	}) {
		e.health.progressAt, g.anyProgressAt = at, at
	}
	g.hasLoad, g.hasCounts = g.hasLoad || e.hasLoad(), g.hasCounts || len(e.series) > 0
	if !e.hasLoad() {
		g.tokensAt, g.progressAt = max(g.tokensAt, e.seenAt(tokenRoles...)), max(g.progressAt, e.health.progressAt)
	}
}

// isPresent tells that the engine is neither removed nor long silent.
func (e *engine) isPresent(now time.Time) bool {
	patience := levelLifetime
	if interval := e.interval(); interval > 0 {
		patience = min(patience, max(time.Minute, 3*interval))
	}
	return e.health.at != 0 && e.hasHealth() && now.Sub(e.health.seen) <= patience
}

// checkHealth follows the engines that a scrape has moved on, or all of them if it failed.
func (t *Tracker) checkHealth(g *target, at int64, moved []*engine) {
	if g.server != nil && g.server.levels[source.Up].at == at {
		if up := g.server.levels[source.Up]; !up.known || up.value == 0 {
			for _, e := range g.engines {
				t.scrapeFailed(e, up)
			}
			return
		}
	}
	for _, e := range moved {
		answered := e.seenAt(source.TTFT, source.E2E) == at || slices.ContainsFunc(e.levels[:], func(l level) bool { return l.known && l.at == at })
		if e != g.server && answered && e.hasHealth() {
			t.scrapeAnswered(e, at)
		}
	}
}

// scrapeFailed takes an up of 0, or the stale marker of a target that was removed.
func (t *Tracker) scrapeFailed(e *engine, up level) {
	h := &e.health
	for role := range e.levels {
		e.levels[role].known = false
	}
	switch {
	case !up.known:
		h.at, h.seen, h.state, h.holding, h.failedScrapes = 0, time.Time{}, tally.Serving, false, 0
	case h.at < e.target.answeredAt || h.at == 0: // It was gone before the target went down.
	case h.at < up.at:
		e.lastSeen = up.seen
		// One scrape may fail by itself.
		if h.failedScrapes++; h.failedScrapes > 1 || h.state == tally.Stalled {
			t.putDown(e, up.at, true)
		}
		h.state, h.at, h.seen = tally.Down, up.at, up.seen
	}
}

func (t *Tracker) scrapeAnswered(e *engine, at int64) {
	h, g := &e.health, e.target
	tokensAt, progressAt := e.seenAt(tokenRoles...), h.progressAt
	if tokensAt == 0 {
		tokensAt, progressAt = g.tokensAt, max(progressAt, g.progressAt)
	}
	if h.at == 0 {
		h.knownUntil = at
	}
	e.checkStuck(at, progressAt)
	holding := e.level(source.Running)+e.level(source.Waiting) > 0 && (progressAt == at || !h.stuck)
	wasOut := h.state == tally.Stalled || h.failedScrapes > 1 || (h.failedScrapes > 0 && e.restartedAt == at)

	switch h.state = tally.Serving; {
	case !holding, !h.holding, progressAt == at, e.restartedAt == at, tokensAt < e.previousAt:
		h.aliveAt = at
		t.putDown(e, at, wasOut)
	case time.Duration(at-h.aliveAt) >= t.stallAfter && (tokensAt == at || wasOut):
		h.state = tally.Stalled
		t.putDown(e, at, true)
	case wasOut:
		t.putDown(e, at, true)
	}
	h.at, h.seen, h.holding, h.failedScrapes, g.answeredAt = at, e.lastSeen, holding, 0, at
}

// checkStuck allows for releases that leave the load gauges as they were once every request has been aborted.
// The gauges count choices where the server counts calls, so half of them will do.
func (e *engine) checkStuck(at, progressAt int64) {
	h, running := &e.health, e.level(source.Running)
	switch {
	case progressAt == at && h.at != at:
		h.left = 0
		fallthrough
	case progressAt == at, progressAt == e.previousAt:
		h.left += h.unserved
		h.stuck = 2*h.left >= running+e.level(source.Waiting) && 2*h.inProgress <= running
	case h.unserved > 0 && e.target.anyProgressAt < at:
		h.stuck = false
	}
	h.unserved = 0
}
