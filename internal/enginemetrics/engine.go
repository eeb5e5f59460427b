package enginemetrics

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

func (e *engine) maxSeries() int {
	if e.kind.Gateway {
		return maxGatewaySeries
	}
	return 64
}

// engineID tells one engine, or one data-parallel rank, from all others.
type engineID struct {
	kind             *source.Source
	resource, labels uint64
}

// engine is what is remembered between one engine's scrapes.
type engine struct {
	engineID
	target   *target
	policies selector.PolicySet
	group    selector.Group
	lastSeen time.Time

	pending []*scrape
	// settledAt and previousAt are the times of the last two scrapes counted.
	settledAt, previousAt int64
	// The last counts were gained from countsFrom to countsAt, and those before them in usualInterval.
	countsFrom, countsAt, usualInterval int64
	// stalePages is how many scrapes in a row were older than what had been counted.
	stalePages int
	// former is the totals before a restart, which are remembered until the scrape formerUntil.
	former      map[seriesID]float64
	formerUntil int
	// wanted has the attributes that chose its policies and group. It is restored until a point has come.
	wanted       map[string]string
	restored     bool
	fingerprints [2]fingerprint
	// scrapes counts the distinct times that have been settled.
	scrapes     int
	restartedAt int64
	series      map[seriesID]*series
	// roleAt and previousRoleAt are the last two scrapes that had a series of each role.
	roleAt, previousRoleAt [source.NumRoles]int64
	created                map[aliasID]float64
	levels                 [source.NumRoles]level
	endings                endings
	ttftRule               ttftRule
	// step is what has been gained since abandoned requests were last counted.
	step    step
	leavers leavers
	health  health
	// lastRunning and lastWaiting are the load when abandoned requests were last counted.
	lastRunning, lastWaiting float64
}

// series is the last that was counted of a counter or histogram.
type series struct {
	at, previousAt, start int64
	// last is nil for deltas.
	last histogram
	// total is the last count, or the sum of the deltas; before is the total until then.
	total, before float64
	rank, parts   int
	// afterGap tells that a delta before the last one may have been lost.
	afterGap bool
	// startIsSenders tells that some point began at its own time, which no engine's does.
	startIsSenders bool
}

type level struct {
	at    int64
	seen  time.Time
	known bool
	value float64
}

// gain is what one series added in one scrape.
type gain struct {
	role source.Role
	*sample
	counts histogram
	// first tells that the series is new, and broken that a delta before this one may have been lost.
	first, broken bool
}

// dropSuperseded removes the samples of a scrape that have been counted, or will be under another name.
func (e *engine) dropSuperseded(s *scrape, points *PointCounts) {
	previousAt := e.previousAt
	if s.at > e.settledAt {
		previousAt = e.settledAt
	}
	drop := func(id seriesID, why PointResult) {
		points[why] += s.samples[id].points
		s.points -= s.samples[id].points
		delete(s.samples, id)
	}
	for id, sample := range s.samples {
		if sample.whole == nil && sample.parts != nil {
			sample.whole = sample.parts.join()
		}
		switch known := e.series[id]; {
		case sample.whole == nil:
			drop(id, Invalid)
		case known != nil && known.at == s.at:
			drop(id, Repeated)
		case known == nil || known.rank == sample.rank:
		case known.rank < sample.rank && known.at >= previousAt: // The preferred name is still to come.
			drop(id, Repeated)
		default: // The counts under one name say nothing of those under another.
			known.last = nil
		}
	}
}

// apply takes in a scrape, or a late piece of the last one, and returns what it added. Counting began at since.
func (e *engine) apply(s *scrape, whole bool, since int64) (gains []gain) {
	if s.at > e.settledAt {
		e.previousAt, e.settledAt = e.settledAt, s.at
		e.scrapes++
	}
	if len(s.samples) > 0 && s.at > e.countsAt {
		if e.countsFrom != 0 {
			e.usualInterval = e.countsAt - e.countsFrom
		}
		e.countsFrom, e.countsAt = e.countsAt, s.at
	}
	// A counter, or a label's value, appears with its first use. The very first scrape may have been seen only in part.
	sawWholeScrape, endedAtMost := e.scrapes > 2 || (whole && e.scrapes > 1), e.endedAtMost(s)
	for id, sample := range s.samples {
		fromZero := sawWholeScrape && (id.variant != 0 || !id.role.IsHistogram() || e.kind.Gateway)
		if (id.role == source.Success || id.role == source.Ended) && !e.kind.Gateway {
			fromZero = fromZero && sample.whole.total() <= endedAtMost
		}
		if counts := e.advance(id, sample, s.at, fromZero || e.isNewborn(id, sample, s.at, since)); counts != nil {
			gains = append(gains, gain{id.role, sample, counts, e.series[id].previousAt == 0, e.series[id].afterGap})
		}
	}
	for role, g := range s.gauges {
		if g.given {
			if source.Role(role) == source.KVUsage && e.kind.TokensAtFinish && g.usable && g.value != e.levels[role].value {
				e.health.progressAt = s.at // Between two finishes, nothing else may show that it works.
			}
			e.levels[role] = level{s.at, s.touched, g.usable, g.value}
		}
	}
	return gains
}

// endedAtMost is how many requests can have ended since the first look, if the engine had ended some before.
// A counter that appears with more than that was only missing from the earlier scrapes.
func (e *engine) endedAtMost(s *scrape) float64 {
	id, counted := seriesID{role: source.E2E}, e.endings.sums[source.E2E]
	switch known, sample := e.series[id], s.samples[id]; {
	case known == nil || known.total <= counted:
		return inf
	case sample != nil:
		return counted + sample.whole.total() - known.total
	case known.at == s.at:
		return counted
	default:
		return inf
	}
}

// advance moves a series on to a sample, and returns what it gained. A new series may count from zero.
func (e *engine) advance(id seriesID, sample *sample, at int64, fromZero bool) (gained histogram) {
	known := e.series[id]
	if known == nil {
		if len(e.series) >= e.maxSeries() {
			return nil
		}
		known = &series{}
		e.series[id] = known
	}
	next := series{rank: sample.rank, at: at, previousAt: known.at, start: sample.start, before: known.total, last: sample.whole, total: sample.whole.total()}
	next.startIsSenders = known.startIsSenders || sample.start == at
	if sample.parts != nil {
		next.parts = len(sample.parts.buckets)
	}
	switch {
	case sample.delta:
		next.last, next.total, next.afterGap = nil, known.total+next.total, known.missedDelta(sample.start, at, e.kind.Relayed)
		gained = sample.whole
	case known.at < e.restartedAt && (known.at != 0 || at == e.restartedAt):
		gained = sample.whole
	case known.last != nil:
		gained, _ = sample.whole.since(known.last)
	case known.at == 0 && fromZero:
		gained = sample.whole
	default: // What came before the first look is not ours to count.
		gained, _ = sample.whole.since(sample.whole)
	}
	*known = next
	if e.roleAt[id.role] != at {
		e.previousRoleAt[id.role], e.roleAt[id.role] = e.roleAt[id.role], at
	}
	return gained
}

// missedDelta tells whether more time has passed since the last delta than the next one covers.
func (s *series) missedDelta(start, at int64, relayed bool) bool {
	covers := at - start
	if start == 0 || (relayed && start == s.at) {
		if s.previousAt == 0 {
			return false
		}
		covers = s.at - s.previousAt
	}
	// Agents give whole seconds, and do not keep time exactly.
	slack := covers / 2
	if relayed {
		slack += int64(time.Second)
	}
	return s.at != 0 && at-s.at > covers+slack
}

func (e *engine) weight() (buckets int) {
	for _, s := range e.series {
		buckets += len(s.last)
	}
	return buckets
}

// seenAt returns the time of the last point of any series that has one of the roles; 0 if there is none.
func (e *engine) seenAt(roles ...source.Role) (at int64) {
	for _, role := range roles {
		at = max(at, e.roleAt[role])
	}
	return at
}

// previousSeenAt returns the time of the point before that.
func (e *engine) previousSeenAt(roles ...source.Role) (at int64) {
	for _, role := range roles {
		at = max(at, e.previousRoleAt[role])
	}
	return at
}

// level returns a gauge's last value, or 0.
func (e *engine) level(role source.Role) float64 {
	if !e.levels[role].known {
		return 0
	}
	return e.levels[role].value
}

// interval is the time between the last two scrapes; 0 before the second.
func (e *engine) interval() time.Duration {
	if e.previousAt == 0 {
		return 0
	}
	return time.Duration(e.settledAt - e.previousAt)
}
