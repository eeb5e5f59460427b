package scrape

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/label"
	"github.com/otelcol-slo/otelcol-slo/internal/match"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const maxStreams = 64

// engineID tells one engine, or one data-parallel rank, from all others.
type engineID struct {
	kind             *source.Engine
	resource, labels uint64
}

// engine is what is remembered between one engine's scrapes.
type engine struct {
	kind     *source.Engine
	policies match.Set
	group    label.Group
	lastSeen time.Time

	pending []*scrape
	// settledAt and previousAt are the times of the last two scrapes counted.
	settledAt, previousAt int64
	// scrapes counts the distinct times that have been settled.
	scrapes     int
	restartedAt int64
	streams     map[streamID]*stream
	created     map[seriesID]float64
	levels      [source.NumRoles]level
	endings     endings
	abandoned   abandonment
}

// stream is the last that was counted of a counter or histogram.
type stream struct {
	at, previousAt, start int64
	// last is nil for deltas.
	last histogram
	// total is the last count, or the sum of the deltas; before is the total until then.
	total, before float64
	rank, parts   int
	// afterGap tells that a delta before the last one may have been lost.
	afterGap bool
}

type level struct {
	at    int64
	seen  time.Time
	known bool
	value float64
}

// gain is what one stream added in one scrape.
type gain struct {
	role source.Role
	*sample
	counts histogram
}

// apply takes in a scrape, or a late piece of the last one, and returns what it added.
func (e *engine) apply(s *scrape, whole bool) (gains []gain) {
	if s.at > e.settledAt {
		e.previousAt, e.settledAt, e.lastSeen = e.settledAt, s.at, s.touched
		e.scrapes++
	}
	for id, sample := range s.samples {
		if sample.whole == nil && sample.parts != nil {
			sample.whole = sample.parts.join()
		}
		known := e.streams[id]
		switch {
		case sample.whole == nil, known != nil && known.at == s.at:
			delete(s.samples, id)
		case known == nil || known.rank == sample.rank:
		case known.rank < sample.rank && known.at >= e.previousAt: // The preferred name is still to come.
			delete(s.samples, id)
		default: // The counts under one name say nothing of those under another.
			known.last = nil
		}
	}
	if e.showsRestart(s) {
		e.restartedAt = s.at
		e.abandoned.restart()
	}
	for id, sample := range s.samples {
		if counts := e.advance(id, sample, s.at, whole); counts != nil {
			gains = append(gains, gain{id.role, sample, counts})
		}
	}
	for role, g := range s.gauges {
		if g.given {
			e.levels[role] = level{s.at, s.touched, g.usable, g.value}
		}
	}
	return gains
}

// showsRestart looks for a count that fell, or a creation time that changed.
func (e *engine) showsRestart(s *scrape) (restarted bool) {
	for id, created := range s.created {
		earlier, known := e.created[id]
		restarted = restarted || (known && earlier != created)
	}
	for id, sample := range s.samples {
		if known := e.streams[id]; known != nil && known.last != nil && !sample.delta && known.at >= e.restartedAt {
			_, fell := sample.whole.since(known.last)
			restarted = restarted || fell || known.beganAnew(sample.start, s.at)
		}
	}
	if restarted {
		// The other series will change too, perhaps in a later scrape. That is no second restart.
		clear(e.created)
	}
	for id, created := range s.created {
		if len(e.created) < maxStreams {
			e.created[id] = created
		}
	}
	return restarted && e.restartedAt != s.at
}

// beganAnew tells that a cumulative stream's start, which is where OpenMetrics's _created ends up, has moved past
// its last point. A start that is the point's own time only says that some sender began to watch then.
func (s *stream) beganAnew(start, at int64) bool {
	return s.start != 0 && start != s.start && s.at < start && start < at
}

// advance moves a stream on to a sample, and returns what it gained.
func (e *engine) advance(id streamID, sample *sample, at int64, whole bool) (gained histogram) {
	known := e.streams[id]
	if known == nil {
		if len(e.streams) == maxStreams {
			return nil
		}
		known = &stream{}
		e.streams[id] = known
	}
	next := stream{rank: sample.rank, at: at, previousAt: known.at, start: sample.start, before: known.total, last: sample.whole, total: sample.whole.total()}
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
	case known.at == 0 && (id.variant != 0 || !id.role.IsHistogram()) && (e.scrapes > 2 || (whole && e.scrapes > 1)):
		// A counter, or a label's value, appears with its first use. The very first scrape may have been seen only in part.
		gained = sample.whole
	default: // What came before the first look is not ours to count.
		gained, _ = sample.whole.since(sample.whole)
	}
	*known = next
	return gained
}

// missedDelta tells whether more time has passed since the last delta than the next one covers.
func (s *stream) missedDelta(start, at int64, relayed bool) bool {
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
	for _, s := range e.streams {
		buckets += len(s.last)
	}
	return buckets
}
