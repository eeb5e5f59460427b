package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// defaultInterval is Prometheus's default, and stands in until two scrapes have shown the real one.
const defaultInterval = time.Minute

// endpoint is one /metrics, however many scrapers have it for a target.
type endpoint struct {
	resource pcommon.Map
	interval time.Duration
	// last is the time of its latest scrape.
	last model.Time
	// number orders the endpoints, so that each reading gives the same result.
	number int
}

func byNumber(a, b *endpoint) int { return a.number - b.number }

// scrape is one scrape of a target. With no target, it marks the removal of the endpoint.
type scrape struct {
	endpoint *endpoint
	target   *target
	// at is when it was made, and stored the time of its samples in the answer, which for a coarse one is the step's.
	at, stored model.Time
}

func (s scrape) isRemoval() bool { return s.target == nil }

func byTime(a, b scrape) int { return cmp.Compare(a.at, b.at) }

// isGap tells that at least two scrapes are missing between the times.
func isGap(from, to model.Time, interval time.Duration) bool {
	return promdata.IsGap(to.Sub(from), interval)
}

// fleet follows the endpoints from one answer to the next.
type fleet struct {
	targetFinder
	byTarget map[string]*endpoint
	// byKey has several where engines at one address differ only in the labels of their scrapers.
	byKey map[string][]*endpoint
	// scraped are those whose scrapes have not stopped.
	scraped map[*endpoint]sighting
	made    int
	// interval is the longest of the endpoints in the latest answer.
	interval time.Duration
}

func newFleet(sources *source.Catalog) *fleet {
	return &fleet{
		targetFinder: targetFinder{sources, map[address][]model.LabelName{}},
		byKey:        map[string][]*endpoint{}, byTarget: map[string]*endpoint{}, scraped: map[*endpoint]sighting{}, interval: defaultInterval,
	}
}

// place gathers the targets that are copies of each other, and leaves out those that never showed an engine.
func (f *fleet) place(targets []*target) map[*endpoint][]*target {
	copies := map[*endpoint][]*target{}
	for _, t := range targets {
		e, key := f.byTarget[t.key], t.endpointKey()
		if e == nil && !t.hasEngine() {
			continue
		}
		fits := func(e *endpoint) bool { return len(copies[e]) == 0 || !t.contradicts(copies[e][0]) }
		if e == nil || !fits(e) {
			if !slices.ContainsFunc(f.byKey[key], fits) {
				f.made++
				f.byKey[key] = append(f.byKey[key], &endpoint{resource: resourceOf(t), number: f.made})
			}
			e = f.byKey[key][slices.IndexFunc(f.byKey[key], fits)]
		}
		f.byTarget[t.key] = e
		copies[e] = append(copies[e], t)
	}
	return copies
}

// rawScrapes returns each endpoint's, from targets whose samples have the times of their scrapes.
func (f *fleet) rawScrapes(targets []*target) map[*endpoint][]scrape {
	all := map[*endpoint][]scrape{}
	var longest time.Duration
	for e, copies := range f.place(targets) {
		fullest := slices.MaxFunc(copies, func(a, b *target) int { return len(a.times) - len(b.times) })
		if len(fullest.times) > 2 || e.interval == 0 {
			e.interval = fullest.interval()
		}
		longest = max(longest, e.interval)
		for _, t := range copies {
			for _, at := range t.times {
				all[e] = append(all[e], scrape{e, t, at, at})
			}
		}
	}
	f.interval = cmp.Or(longest, f.interval)
	return all
}

// take returns an endpoint's new scrapes in order. Of several scrapers it follows one until that misses
// a scrape, since two scrapes close together may have been answered in the other order.
func (e *endpoint) take(all []scrape) (taken []scrape) {
	slices.SortStableFunc(all, byTime)
	spacing := time.Millisecond
	if slices.ContainsFunc(all, func(s scrape) bool { return s.target != all[0].target }) {
		spacing = max(spacing, e.interval*3/4)
	}
	for i, s := range all {
		if s.at.Sub(e.last) < spacing || (!s.target.answered(s.stored) && e.answeredAnother(all[i:])) {
			continue
		}
		taken, e.last = append(taken, s), s.at
	}
	return taken
}

// answeredAnother tells that a scrape failed only for its own scraper.
func (e *endpoint) answeredAnother(from []scrape) bool {
	for _, s := range from {
		if s.at.Sub(from[0].at) > e.interval {
			break
		}
		if s.target != from[0].target && s.target.answered(s.stored) {
			return true
		}
	}
	return false
}
