package enginemetrics

import (
	"math"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// continuity is how a scrape stands to the one before.
type continuity uint8

const (
	continues continuity = iota
	// reborn has a new birth time, and fellAway counts that only a restart explains.
	reborn
	fellAway
	// stale is older than what has been counted, as when two scrapers take turns.
	stale
)

const (
	// smallFall is the share of a count that a stale page may lack.
	smallFall = 0.1
	// largeCount is too many to take for a new engine's without looking at the time that it had.
	largeCount = 10_000
	// After so many stale pages in a row, over at least that long, they are the engine's word after all.
	maxStalePages = 8
	stalePatience = time.Minute
)

// mainRoles grow with every request.
var mainRoles = []source.Role{source.TTFT, source.E2E, source.HTTPDuration, source.PromptTokens, source.GeneratedTokens}

// continuityOf goes by the birth time where there is one: _created, or a point's start time.
func (e *engine) continuityOf(s *scrape) continuity {
	var sameBirth bool
	for id, created := range s.created {
		switch earlier, known := e.created[id]; {
		case !known:
		case created < earlier:
			return stale
		case created > earlier:
			return reborn
		default:
			sameBirth = true
		}
	}
	// A small counter halves with one request, so it decides only where the page has no larger one.
	var fell, hasMain, mainFellFar, otherFellFar bool
	for id, sample := range s.samples {
		known := e.series[id]
		if known == nil || known.last == nil || sample.delta || known.at < e.restartedAt {
			continue
		}
		if (id.role == source.TTFT || id.role == source.E2E) && known.beganAnew(sample, s.at) {
			return reborn
		}
		isMain := slices.Contains(mainRoles, id.role)
		if hasMain = hasMain || isMain; isMain && e.scrapes < e.formerUntil && known.isBackAt(e.former[id], sample.whole.total()) {
			return stale
		}
		if _, isLess := sample.whole.since(known.last); isLess {
			sameBirth = sameBirth || (sample.start != 0 && sample.start == known.start && !known.startIsSenders)
			far := known.fellFar(id.role, sample.whole.total(), s.at)
			fell, mainFellFar, otherFellFar = true, mainFellFar || (far && isMain), otherFellFar || far
		}
	}
	switch {
	case !sameBirth && (mainFellFar || (otherFellFar && !hasMain)):
		return fellAway
	case fell:
		return stale
	default:
		return continues
	}
}

// fellFar tells a count that a new engine has reached from one that this engine had a moment ago.
func (s *series) fellFar(role source.Role, total float64, at int64) bool {
	fall := s.total - total
	switch {
	case role != source.TTFT && role != source.E2E && s.total > largeCount && fall < s.total/2:
		return false
	case (role == source.TTFT || role == source.E2E) && total > largeCount && total > maxFreshRate*time.Duration(at-s.at).Seconds():
		return false
	case fall <= 0: // It has as many observations in other buckets.
		return true
	case fall <= minSkew && total > 0:
		return false
	default:
		return fall >= s.total/2 || (fall > smallFall*s.total && (s.previousAt == 0 || fall > s.total-s.before))
	}
}

// isBackAt tells that a count has jumped back to where it stood before a restart.
func (s *series) isBackAt(former, total float64) bool {
	const manyRequests = 100
	return former >= manyRequests && s.total < former/4 && math.Abs(total-former) <= smallFall*former
}

// follow takes note of a scrape's continuity, and tells whether the scrape is to be counted.
func (e *engine) follow(s *scrape, c continuity) bool {
	switch {
	case c == stale && (e.stalePages < maxStalePages || time.Duration(s.at-e.settledAt) < stalePatience):
		e.stalePages++
		return false
	case c == stale: // It is a new baseline.
		for _, known := range e.series {
			known.last = nil
		}
		clear(e.created)
		e.ttftRule.marked, e.step.broken = false, true
	case c != continues && e.restartedAt != s.at:
		e.restartedAt, e.step.restarted = e.restartShownBy(s), true
		e.step.byTTFT += e.ttftRule.restart()
		if c == fellAway { // With no birth time, a second scraper's page from before the restart would look like a surge.
			e.former, e.formerUntil = map[seriesID]float64{}, e.scrapes+2
			for id, known := range e.series {
				e.former[id] = known.total
			}
		}
		// The other series will change too, perhaps in a later scrape. That is no second restart.
		clear(e.created)
	}
	e.stalePages = 0
	for id, created := range s.created {
		if len(e.created) < e.maxSeries() {
			e.created[id] = created
		}
	}
	return true
}

// maxFreshRate is more requests a second than an engine serves in its first moments.
const maxFreshRate = 100

// beganAnew tells that a cumulative series's start, which is where OpenMetrics's _created ends up, has moved
// past its last point. Some senders give the time at which they began to watch instead, and restart by themselves.
func (s *series) beganAnew(sample *sample, at int64) bool {
	moved := s.start != 0 && sample.start != s.start && s.at < sample.start && sample.start < at
	return moved && !s.startIsSenders && sample.whole.total() <= maxFreshRate*time.Duration(at-sample.start).Seconds()
}
