package scrape

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const (
	// maxSeries is for one set of labels. A gateway divides its counters by route, status and more.
	maxSeries = 1024
	// MaxNewbornAge is how old a series may be when it is first seen, and still be counted from zero.
	MaxNewbornAge = int64(time.Minute)
	// MinSkew is how many requests a scrape may catch between two counters, however quiet the server.
	MinSkew = 2
)

// reporter is what is remembered between the scrapes of one engine, gateway or HTTP server.
type reporter struct {
	ID
	target    *target
	described bool
	heard     time.Time
	// at and previousAt are its last two scrapes, and interval the time between them.
	at, previousAt, interval int64
	scrapes                  int
	// roles are those that the last scrape had.
	roles roleSet
	// Series last seen before restartedAt are of an earlier life.
	restartedAt  int64
	series       map[seriesID]*series
	fingerprints [2]fingerprint
}

// series is the last that was counted of a counter or histogram.
type series struct {
	at, previousAt, start int64
	created               float64
	// last is nil for deltas.
	last histogram.Histogram
	// total is the last count, or the sum of the deltas. baseline is the part of it that was not counted.
	total, baseline float64
	// totalBeforeRestart is the total before a restart, for one step after it.
	totalBeforeRestart float64
	rank, parts        int
	// startSetBySender is true if some point's start time was its own timestamp. That start is a sender's, and no birth time.
	startSetBySender bool
}

// deltaOf advances a reporter to a draft, and returns what it gained. It returns nil for a stale draft.
func (a *Assembler) deltaOf(d *draft, at int64, continuity Continuity) *Delta {
	r := d.reporter
	if at < r.at || (continuity == stale && at-r.at < staleTimeout) {
		a.leaveOut(d, d.points, StaleScrape)
		return nil
	}
	delta := &Delta{ID: r.ID, From: r.at, At: at, Usual: r.interval, Continuity: continuity, Points: d.points}
	switch {
	case continuity == stale: // Only stale scrapes have come for too long, so this one is the new baseline.
		delta.Continuity = Continues
		for _, known := range r.series {
			known.last = nil
		}
	case continuity.isRestart():
		r.restartedAt = d.lastOfOldLife(at) + 1
		r.roles = 0
	}
	if r.at == 0 && d.onFirstUse {
		r.scrapes = r.target.scrapes
	}
	a.buckets -= r.keptBuckets()
	a.addGains(delta, d)
	a.buckets += r.keptBuckets()
	for role, g := range d.gauges {
		delta.Levels[role] = g.Level
	}
	if at == r.at { // A late piece.
		r.roles |= d.roles()
		return delta
	}
	delta.Misaligned = delta.Misaligned || r.roles&^d.roles()&balancedRoles != 0
	if r.at != 0 {
		r.interval = at - r.at
	}
	r.previousAt, r.at, r.roles = r.at, at, d.roles()
	r.scrapes++
	return delta
}

// balancedRoles are the counts that are set against each other, and so must cover the same time.
const balancedRoles roleSet = 1<<source.TTFT | 1<<source.E2E | 1<<source.Calls | 1<<source.Answered

func (a *Assembler) addGains(delta *Delta, d *draft) {
	delta.Gains = make([]Gain, 0, len(d.samples))
	// Whether a new series is in its first use depends on the others as they were.
	fromZero := map[seriesID]bool{}
	for id, s := range d.samples {
		if d.series[id] == nil {
			fromZero[id] = delta.Restarted() || a.isNewborn(d, id, delta.At) || a.isFirstUse(d, id, s)
		}
	}
	for id, s := range d.samples {
		known := d.series[id]
		if known == nil && len(d.series) >= maxSeries {
			a.leaveOut(d, s.points, OverLimit)
			delta.TooManySeries = true
			continue
		}
		if known == nil {
			known = &series{}
			d.series[id] = known
		}
		isNew := known.at == 0 || (known.at < d.restartedAt && !s.delta)
		skipped := !isNew && known.at < delta.From && !d.Source.Gateway
		if s.delta {
			skipped = known.missedDelta(s.start, delta.At, d.Source.Relayed)
		}
		isFromEarlierLife := isNew && known.at != 0
		gain := known.advance(s, delta.At, isFromEarlierLife || (isNew && fromZero[id]))
		gain.Role = id.role
		if created := d.createdOf(id); created != 0 || isNew {
			known.created = created
		}
		if countsRequests(id.role) {
			delta.Born = max(delta.Born, known.born())
		}
		delta.Misaligned = delta.Misaligned || ((skipped || gain.Baseline) && balancedRoles&(1<<id.role) != 0)
		delta.Gains = append(delta.Gains, gain)
	}
}

// isNewborn reports whether a series began just now, and after counting did.
func (a *Assembler) isNewborn(d *draft, id seriesID, at int64) bool {
	s := d.samples[id]
	first := series{created: d.createdOf(id), start: s.start, last: s.whole}
	born := first.born()
	return a.countingSince <= born && born < at && at-born <= MaxNewbornAge
}

// histogramOfCounter names, for a counter, the histogram that observes each of its requests.
var histogramOfCounter = map[source.Role]source.Role{
	source.Success: source.E2E, source.Ended: source.E2E, source.Answered: source.HTTPDuration, source.ServerErrors: source.HTTPDuration,
}

// isFirstUse reports whether a new series has just had its first count, and was not only missing from the earlier scrapes.
func (a *Assembler) isFirstUse(d *draft, id seriesID, s *sample) bool {
	if role, has := histogramOfCounter[id.role]; has && !d.Source.Gateway {
		if now := d.samples[seriesID{role: role}]; now != nil && !now.delta {
			before := d.series[seriesID{role: role}]
			return before != nil && (before.baseline == 0 || s.whole.Total() <= now.whole.Total()-before.baseline+MinSkew)
		}
	}
	// A scrape that was under way as counting began may have been seen only in part.
	sawWholeScrape := d.scrapes > 1 || (d.scrapes > 0 && (a.WholeScrapes || d.at > a.started))
	return sawWholeScrape && (id.variant != 0 || !id.role.IsHistogram() || d.Source.Gateway)
}

// advance moves a series on to a sample, and returns what it gained.
func (known *series) advance(s *sample, at int64, fromZero bool) Gain {
	gain := Gain{Traits: s.Traits, Counts: s.whole, Total: s.whole.Total()}
	last := s.whole
	known.totalBeforeRestart = 0
	switch {
	case s.delta:
		gain.Total += known.total
		last = nil
	case fromZero:
		known.baseline, known.totalBeforeRestart = 0, known.total
	case known.last != nil:
		gain.Counts, _ = s.whole.Since(known.last)
	default: // What came before the first scrape is the baseline, and is not counted.
		gain.Counts, _ = s.whole.Since(s.whole)
		gain.Baseline = gain.Total > 0
		known.baseline = gain.Total
	}
	known.previousAt, known.at = known.at, at
	known.last, known.total = last, gain.Total
	known.rank, known.start = s.rank, s.start
	known.startSetBySender = known.startSetBySender || max(s.start-at, at-s.start) <= sameTime
	if s.parts != nil {
		known.parts = len(s.parts.Buckets)
	}
	return gain
}

// missedDelta reports whether more time has passed since the last delta than the next one covers.
func (known *series) missedDelta(start, at int64, relayed bool) bool {
	covers := at - start
	if start == 0 || (relayed && start == known.at) {
		if known.previousAt == 0 {
			return false
		}
		covers = known.at - known.previousAt
	}
	// Agents give whole seconds, and do not keep time exactly.
	slack := covers / 2
	if relayed {
		slack += int64(time.Second)
	}
	return known.at != 0 && at-known.at > covers+slack
}

func (r *reporter) keptBuckets() (buckets int) {
	for _, s := range r.series {
		buckets += len(s.last)
	}
	return buckets
}
