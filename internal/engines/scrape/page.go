package scrape

import (
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const (
	// maxPages is how many of a reporter's scrapes can be open at once, and so how far out of order they may come.
	maxPages = 8
	// sameTime is how far apart the points of one scrape may be stamped, as by an SDK that reads the clock for each metric.
	sameTime = int64(20 * time.Millisecond)
)

// page gathers the points that one target gave at one time.
type page struct {
	at      int64
	touched time.Time
	drafts  []*draft
}

// draft is one reporter's part of a page.
type draft struct {
	*reporter
	weight  int
	points  int64
	samples map[seriesID]*sample
	created map[aliasID]float64
	gauges  [source.NumRoles]gaugeSample
	// onFirstUse tells that the reporter has no series until it has something to count.
	onFirstUse bool
}

// seriesID is one counter or histogram of a reporter. A metric and its alias share one.
type seriesID struct {
	role    source.Role
	variant uint64
}

// aliasID tells a metric from its alias, which was created at another moment.
type aliasID struct {
	seriesID
	rank int
}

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

// pageAt finds or opens the page of a reporter's point. It returns nil for one older than what has been counted.
func (a *Assembler) pageAt(r *reporter, at int64) *page {
	g := r.target
	near := func(other int64) bool { return max(at-other, other-at) <= sameTime }
	if i := slices.IndexFunc(g.pages, func(p *page) bool { return near(p.at) }); i >= 0 {
		return g.pages[i]
	}
	if near(r.at) {
		at = r.at
	}
	// A reporter's scrapes need not come at the times of the others', so there is room for those of each.
	for at >= r.at && g.pagesOf(r) >= maxPages {
		a.countOldest(g)
	}
	if at < r.at {
		return nil
	}
	later := slices.IndexFunc(g.pages, func(p *page) bool { return p.at > at })
	if later < 0 {
		later = len(g.pages)
	}
	opened := &page{at: at}
	g.pages = slices.Insert(g.pages, later, opened)
	a.waiting[g] = true
	return opened
}

func (g *target) pagesOf(r *reporter) (count int) {
	for _, p := range g.pages {
		if p.find(r) != nil {
			count++
		}
	}
	return count
}

func (p *page) find(r *reporter) *draft {
	for _, d := range p.drafts {
		if d.reporter == r {
			return d
		}
	}
	return nil
}

func (p *page) draftOf(r *reporter) *draft {
	d := p.find(r)
	if d == nil {
		d = &draft{reporter: r, samples: make(map[seriesID]*sample, len(r.series)), created: make(map[aliasID]float64, len(r.series))}
		p.drafts = append(p.drafts, d)
	}
	return d
}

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

// failed tells that the scraper got no answer, or that the target was removed.
func (p *page) failed(g *target) bool {
	d := p.find(g.server)
	return d != nil && d.gauges[source.Up].Given && !(d.gauges[source.Up].Known && d.gauges[source.Up].Value > 0)
}

// isWhole tells that the page has all that the scrape before had. Only a scraper's page is known to have all its target's reporters.
func (p *page) isWhole(g *target) bool {
	if p.failed(g) {
		return true
	}
	if g.server != nil {
		for _, r := range append(slices.Clip(g.reporters), g.server) {
			if r.at == g.countedAt && r.at < p.at && r.roles != 0 && p.find(r) == nil {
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

// isPartOf tells that a later page has all of this one's series and more, so that nothing is lost by passing over this one.
func (p *page) isPartOf(later *page) bool {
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

func (p *page) hasDeltas() bool {
	for _, d := range p.drafts {
		for _, s := range d.samples {
			if s.delta {
				return true
			}
		}
	}
	return false
}
