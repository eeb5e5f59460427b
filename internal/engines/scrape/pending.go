package scrape

import (
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const (
	// maxPending is how many of a reporter's scrapes can be open at once, and so how far out of order they may come.
	maxPending = 8
	// sameTime is how far apart the points of one scrape may be stamped, as by an SDK that reads the clock for each metric.
	sameTime = int64(20 * time.Millisecond)
)

// pendingScrape gathers the points that one target gave at one time.
type pendingScrape struct {
	at      int64
	touched time.Time
	drafts  []*draft
}

// draft is one reporter's part of a scrape.
type draft struct {
	*reporter
	newBuckets int
	points     int64
	samples    map[seriesID]*sample
	created    map[aliasID]float64
	gauges     [source.NumRoles]gaugeSample
	// onFirstUse is true if the reporter's series appear only once they have something to count.
	onFirstUse bool
}

// seriesID is one counter or histogram of a reporter. A metric and its alias share one.
type seriesID struct {
	role    source.Role
	variant uint64
}

// aliasID also distinguishes a metric from its alias, which has a _created time of its own.
type aliasID struct {
	seriesID
	rank int
}

// sample is one series's value in a draft. It comes whole, or in parts that are joined when the scrape is counted.
type sample struct {
	Traits
	whole  histogram.Histogram
	parts  *histogram.Parts
	points int64
	start  int64
	rank   int
	delta  bool
}

type gaugeSample struct {
	Level
	rank int
}

// pendingAt finds or opens the scrape of a reporter's point. It returns nil for one older than what has been counted.
func (a *Assembler) pendingAt(r *reporter, at int64) *pendingScrape {
	tg := r.target
	near := func(other int64) bool { return max(at-other, other-at) <= sameTime }
	if i := slices.IndexFunc(tg.pending, func(p *pendingScrape) bool { return near(p.at) }); i >= 0 {
		return tg.pending[i]
	}
	if near(r.at) {
		at = r.at
	}
	// A reporter's scrapes need not come at the times of the others', so there is room for those of each.
	for at >= r.at && tg.pendingOf(r) >= maxPending {
		a.countOldest(tg)
	}
	if at < r.at {
		return nil
	}
	later := slices.IndexFunc(tg.pending, func(p *pendingScrape) bool { return p.at > at })
	if later < 0 {
		later = len(tg.pending)
	}
	opened := &pendingScrape{at: at}
	tg.pending = slices.Insert(tg.pending, later, opened)
	a.waiting[tg] = true
	return opened
}

func (tg *target) pendingOf(r *reporter) (count int) {
	for _, p := range tg.pending {
		if p.find(r) != nil {
			count++
		}
	}
	return count
}

func (p *pendingScrape) find(r *reporter) *draft {
	for _, d := range p.drafts {
		if d.reporter == r {
			return d
		}
	}
	return nil
}

func (p *pendingScrape) draftOf(r *reporter) *draft {
	d := p.find(r)
	if d == nil {
		d = &draft{reporter: r, samples: make(map[seriesID]*sample, len(r.series)), created: make(map[aliasID]float64, len(r.series))}
		p.drafts = append(p.drafts, d)
	}
	return d
}

// createdOf returns the _created time that came with one of the draft's samples, or 0.
func (d *draft) createdOf(id seriesID) float64 { return d.created[aliasID{id, d.samples[id].rank}] }

// roleSet has a bit for each role.
type roleSet uint32

func (d *draft) roles() (set roleSet) {
	for id := range d.samples {
		set |= 1 << id.role
	}
	for role, g := range d.gauges {
		if g.Given {
			set |= 1 << role
		}
	}
	return set
}

// failed reports whether the scraper got no answer, or the target was removed.
func (p *pendingScrape) failed(tg *target) bool {
	d := p.find(tg.server)
	return d != nil && d.gauges[source.Up].isDown()
}

// isWhole reports whether the scrape has every series that the one before had. Only a target with an up
// metric or HTTP counters is known to send all its reporters at once.
func (p *pendingScrape) isWhole(tg *target) bool {
	if p.failed(tg) {
		return true
	}
	if tg.server != nil {
		for _, r := range append(slices.Clip(tg.reporters), tg.server) {
			if r.at == tg.countedAt && r.at < p.at && r.roles != 0 && p.find(r) == nil {
				return false
			}
		}
	}
	return !slices.ContainsFunc(p.drafts, func(d *draft) bool { return d.at < p.at && !d.isWhole(p.at) })
}

func (d *draft) isWhole(at int64) bool {
	for id, s := range d.samples {
		if s.parts == nil || s.whole != nil {
			continue
		}
		expected := 1
		if known := d.series[id]; known != nil {
			expected = known.parts
		}
		if !s.parts.HasCount || len(s.parts.Buckets) < expected {
			return false
		}
	}
	// Some series are listed only once they have been used, so a restart ends them.
	missing := d.reporter.roles &^ d.roles()
	const histograms = 1<<source.Success - 1
	return missing == 0 || (missing&histograms == 0 && d.continuity(at).isRestart())
}

// isPartOf reports whether a later scrape has all of this one's series and more, so that nothing is lost by skipping this one.
func (p *pendingScrape) isPartOf(later *pendingScrape) bool {
	var hasMore bool
	for _, d := range p.drafts {
		other := later.find(d.reporter)
		if other == nil {
			return false
		}
		for id, s := range d.samples {
			if s.delta || other.samples[id] == nil {
				return false
			}
		}
		hasMore = hasMore || other.roles()&^d.roles() != 0
	}
	return hasMore || len(later.drafts) > len(p.drafts)
}

func (p *pendingScrape) hasDeltas() bool {
	for _, d := range p.drafts {
		for _, s := range d.samples {
			if s.delta {
				return true
			}
		}
	}
	return false
}
