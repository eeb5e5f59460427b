package scrape

import (
	"math"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// Continuity says whether a scrape continues the one before, or follows a restart.
type Continuity uint8

// The kinds of continuity.
const (
	Continues Continuity = iota
	RestartByCreatedTime
	RestartByCounterDrop
	// stale is older than what has been counted, as when two scrapers take turns.
	stale
)

const (
	// maxFreshRate is more requests a second than an engine serves in its first moments.
	maxFreshRate = 1000
	// staleTimeout is how long only stale scrapes must come before their counts are accepted as a new baseline.
	staleTimeout = int64(time.Minute)
	// A count of at least manyRequests does not come within nearShare of where it stood before a restart by chance.
	manyRequests = 100
	nearShare    = 0.1
)

func (c Continuity) isRestart() bool { return c == RestartByCreatedTime || c == RestartByCounterDrop }

// continuity goes by the birth time where there is one. Without one, counts that fall are a restart if they
// fall by half or after a gap in the scrapes, and if a new engine can have reached them. Any other fall is a stale scrape.
func (d *draft) continuity(at int64) Continuity {
	var before, after float64
	var fell, sameBirth, tooMany, fromBeforeRestart bool
	for id, s := range d.samples {
		known := d.series[id]
		if known == nil || known.last == nil || s.whole == nil || known.at < d.restartedAt || known.rank != s.rank {
			continue
		}
		order, hasBirth := known.compareBirth(id.role, s, d.createdOf(id), at)
		switch {
		case order > 0:
			return RestartByCreatedTime
		case order < 0:
			return stale
		case hasBirth:
			sameBirth = true
		case countsRequests(id.role) && known.isFromBeforeRestart(s.whole.Total()):
			fromBeforeRestart = true
		}
		fell = fell || s.whole.FellFrom(known.last)
		before += known.total
		after += s.whole.Total()
		tooMany = tooMany || (countsRequests(id.role) && !canServe(s.whole.Total(), at-known.at))
	}
	switch {
	case fromBeforeRestart && !sameBirth:
		return stale
	case !fell:
		return Continues
	case !sameBirth && !tooMany && (after <= before/2 || IsGap(at-d.at, d.interval)):
		return RestartByCounterDrop
	default:
		return stale
	}
}

// isFromBeforeRestart recognises a second scraper's late scrape of the former process, which would look like a surge.
func (known *series) isFromBeforeRestart(total float64) bool {
	return known.totalBeforeRestart >= manyRequests && math.Abs(total-known.totalBeforeRestart) <= nearShare*known.totalBeforeRestart
}

func countsRequests(role source.Role) bool { return role == source.TTFT || role == source.E2E }

func canServe(requests float64, nanoseconds int64) bool {
	return requests <= maxFreshRate*time.Duration(nanoseconds).Seconds()
}

// compareBirth is above 0 if the sample's series was born after the known one. It goes by _created, or else by the start
// time, which is where OpenMetrics's _created ends up. Some senders give the time at which they began to watch instead.
func (known *series) compareBirth(role source.Role, s *sample, created float64, at int64) (order float64, found bool) {
	switch {
	case created != 0 && known.created != 0:
		return created - known.created, true
	case known.start == 0 || known.startSetBySender:
		return 0, false
	case countsRequests(role) && known.at < s.start && s.start < at && canServe(s.whole.Total(), at-s.start):
		return 1, true
	default:
		return 0, s.start == known.start
	}
}

// lastOfOldLife returns the last scrape known to be from before a restart. A gateway's series come back
// one by one, so the restart may show only after some of the new life's counts have been taken.
func (d *draft) lastOfOldLife(at int64) (last int64) {
	for id, s := range d.samples {
		known := d.series[id]
		if known == nil || known.last == nil {
			continue
		}
		order, _ := known.compareBirth(id.role, s, d.createdOf(id), at)
		if order > 0 || s.whole.FellFrom(known.last) {
			last = max(last, known.at)
		}
	}
	if last == 0 {
		return d.at
	}
	return last
}

// born returns when a series began, or 0.
func (known *series) born() int64 {
	switch {
	case known.created != 0:
		return int64(known.created * 1e9)
	case known.startSetBySender || known.last == nil:
		return 0
	default:
		return known.start
	}
}
