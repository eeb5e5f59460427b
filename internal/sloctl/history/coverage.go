package history

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promapi"
)

const (
	// usualLag is how long a sample may take to reach a server and show in its answers, or the server to restart.
	usualLag = time.Minute
	// lookBack is how long a query repeats a series's last sample, unless a stale marker follows that.
	lookBack = 5 * time.Minute
)

// coverage finds the parts of the period of which the server has nothing, not even a failed scrape.
type coverage struct {
	period stretch
	// whole is the latest stretch of which every scrape was read. Silence outside it says nothing.
	whole       stretch
	first, last model.Time
	// allRemoved tells that the silence since the last scrape is for want of targets.
	allRemoved bool
	count      int
	longest    stretch
	missing    time.Duration
	onHole     func(from, to time.Time)
}

func (c *coverage) tell(hole stretch) {
	if c.onHole != nil {
		c.onHole(hole.from.Time(), hole.to.Time())
	}
}

func (c *coverage) readWhole(s stretch) {
	if s.from != c.whole.to {
		c.whole.from = s.from
	}
	c.whole.to = s.to
}

func isHole(s stretch, interval time.Duration) bool {
	return isGap(s.from.Add(usualLag), s.to, interval)
}

func (c *coverage) add(s scrape, interval time.Duration) {
	silence := stretch{max(c.last, c.period.from), s.at}
	if c.first == 0 {
		c.first = s.at
	} else if !c.allRemoved && s.at <= c.whole.to && isHole(stretch{max(silence.from, c.whole.from), s.at}, interval) {
		c.tell(silence)
		c.count++
		c.missing += silence.length()
		if silence.length() > c.longest.length() {
			c.longest = silence
		}
	}
	c.last, c.allRemoved = max(c.last, s.at), s.isRemoval()
}

func (c *coverage) holes(interval time.Duration) (reasons []string) {
	if isGap(c.period.from, c.first, interval) {
		c.tell(stretch{c.period.from, c.first})
		reasons = append(reasons, fmt.Sprintf("the period starts at %s, but the engines' metrics only at %s: give a later --from", clockTime(c.period.from), clockTime(c.first)))
	}
	if longest := fmt.Sprintf("from %s to %s", clockTime(c.longest.from), clockTime(c.longest.to)); c.count == 1 {
		reasons = append(reasons, "it holds nothing of the engines "+longest)
	} else if c.count > 1 {
		reasons = append(reasons, fmt.Sprintf("it holds nothing of the engines for %s, in %d holes, the longest %s", model.Duration(c.missing.Round(time.Second)), c.count, longest))
	}
	if !c.allRemoved && isHole(stretch{c.last, c.period.to}, interval) {
		c.tell(stretch{c.last, c.period.to})
		reasons = append(reasons, fmt.Sprintf("the period ends at %s, but the engines' metrics at %s: give an earlier --to", clockTime(c.period.to), clockTime(c.last)))
	}
	return reasons
}

// clockTime rounds up, so that a period from that time has its data.
func clockTime(at model.Time) string {
	return at.Add(time.Second - time.Millisecond).Time().Format(time.RFC3339)
}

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
	if last.up == nil || afterMarker >= lookBack {
		return false, nil
	}
	var matchers []*labels.Matcher
	for _, name := range slices.Sorted(maps.Keys(last.up)) {
		matchers = append(matchers, &labels.Matcher{Type: labels.MatchEqual, Name: string(name), Value: string(last.up[name])})
	}
	repeated, err := r.Server.Query(ctx, promapi.Selector{}.Of(matchers...), last.at.Add(afterMarker).Time())
	return len(repeated) == 0, err
}
