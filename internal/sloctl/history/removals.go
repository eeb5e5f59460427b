package history

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promapi"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
)

// sighting is an endpoint's latest scrape.
type sighting struct {
	at model.Time
	// up has the labels of the target's up series; nil if it has none.
	up model.Metric
}

func sightingOf(s scrape) sighting {
	if s.target.up == nil {
		return sighting{at: s.at}
	}
	return sighting{s.at, s.target.up.stored}
}

// removalsOf looks into each silence of an endpoint, up to the end of what was read.
func (r *reader) removalsOf(ctx context.Context, e *endpoint, taken []scrape, end model.Time) (removals []scrape, err error) {
	for _, next := range append(slices.Clip(taken), scrape{at: end}) {
		if last, found := r.fleet.scraped[e]; found && isGap(max(last.at, r.coverage.whole.from), next.at, e.interval) {
			delete(r.fleet.scraped, e)
			removed, err := r.wasRemoved(ctx, last, e.interval)
			if err != nil {
				return nil, err
			}
			if removed {
				removals = append(removals, scrape{endpoint: e, at: last.at.Add(e.interval)})
			}
		}
		if next.target != nil {
			r.fleet.scraped[e] = sightingOf(next)
		}
	}
	return removals, nil
}

// wasRemoved tells a target that went away from a scraper that did. Only the first leaves a stale marker
// in place of the next scrape. No query returns the marker, but it ends the look-back.
func (r *reader) wasRemoved(ctx context.Context, last sighting, interval time.Duration) (bool, error) {
	afterMarker := interval * 3 / 2
	if last.up == nil || afterMarker >= promdata.LookBack {
		return false, nil
	}
	var matchers []*labels.Matcher
	for _, name := range slices.Sorted(maps.Keys(last.up)) {
		matchers = append(matchers, &labels.Matcher{Type: labels.MatchEqual, Name: string(name), Value: string(last.up[name])})
	}
	repeated, err := r.Server.Query(ctx, promapi.Selector{}.Of(matchers...), last.at.Add(afterMarker).Time())
	return len(repeated) == 0, err
}
