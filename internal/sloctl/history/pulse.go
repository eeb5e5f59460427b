package history

import (
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// isPulse picks a target's pulse: the few series that show when a target was scraped, restarted or stalled.
func isPulse(m meaning) bool { return m.is(source.Up) || holdsRequests(m) || countsWork(m) }

func holdsRequests(m meaning) bool {
	return m.is(source.Running, source.Waiting) && !m.known.Source.Gateway
}

// countsWork goes by requests where a source has no count of tokens.
func countsWork(m meaning) bool {
	if m.known == nil || m.known.Source.Has(source.GeneratedTokens) {
		return m.is(source.GeneratedTokens)
	}
	return m.is(source.E2E) && m.part == count
}

// pulse is every scrape of those series of one target.
type pulse struct {
	*target
	interval time.Duration
}

type pulses struct {
	byTarget map[string]*pulse
	// interval is the longest.
	interval time.Duration
}

func pulsesOf(targets []*target) pulses {
	all := pulses{byTarget: map[string]*pulse{}}
	for _, t := range targets {
		all.byTarget[t.key] = &pulse{t, t.interval()}
		all.interval = max(all.interval, all.byTarget[t.key].interval)
	}
	return all
}

// canStandFor tells that the pulses would show whatever happened between the steps.
func (all pulses) canStandFor(steps []*target, step time.Duration) bool {
	return scrapesPerStep*all.interval <= step && !slices.ContainsFunc(steps, func(t *target) bool {
		p := all.byTarget[t.key]
		return t.hasEngine() && (p == nil || len(p.only(countsWork)) == 0) && len(t.only(countsRequests)) > 0
	})
}

func countsRequests(m meaning) bool { return m.is(source.TTFT, source.E2E) }

// scrapeAt returns the time of the scrape that a step shows. There is none if the step only repeats one from before a gap.
func (p *pulse) scrapeAt(step model.Time) (at model.Time, found bool) {
	next, _ := slices.BinarySearch(p.times, step+1)
	if next == 0 || p.interval == 0 || isGap(p.times[next-1], step, p.interval) {
		return 0, false
	}
	return p.times[next-1], true
}

func (all pulses) events(read stretch, stallAfter, repeatsFor time.Duration) (events []stretch) {
	for _, p := range all.byTarget {
		events = slices.Concat(events, p.silences(read), p.changes(stallAfter, repeatsFor))
	}
	return events
}

// silences returns both ends of each gap in the scrapes.
func (p *pulse) silences(read stretch) (ends []stretch) {
	for i, at := range p.times {
		before, after := read.from, read.to
		if i > 0 {
			before = p.times[i-1]
		}
		if i+1 < len(p.times) {
			after = p.times[i+1]
		}
		if p.interval == 0 || isGap(before, at, p.interval) || isGap(at, after, p.interval) {
			ends = append(ends, stretch{at, at})
		}
	}
	return ends
}

// changes returns the times at which the target began or ceased to answer or to stall, its first work, and the time after a restart.
func (p *pulse) changes(stallAfter, repeatsFor time.Duration) (events []stretch) {
	counters, gauges := p.only(countsWork), p.only(holdsRequests)
	var work float64
	var stalled bool
	aliveAt := p.times[0]
	for i, at := range p.times {
		if i > 0 && p.answered(at) != p.answered(p.times[i-1]) {
			events = append(events, stretch{at, at})
		}
		if !p.answered(at) {
			continue
		}
		before := work
		switch work = total(counters, at); {
		case work < before: // The steps may repeat series of its last life.
			events = append(events, stretch{at, at.Add(repeatsFor)})
		case i > 0 && before == 0 && work > 0: // Some series begin with their first use, and count from zero only if they are seen at once.
			events = append(events, stretch{at, at})
		}
		switch alive := work != before || total(gauges, at) == 0; {
		case alive && stalled:
			events = append(events, stretch{at, at})
			aliveAt, stalled = at, false
		case alive:
			aliveAt = at
		case !stalled && at.Sub(aliveAt) >= stallAfter:
			events = append(events, stretch{aliveAt, at})
			stalled = true
		}
	}
	return events
}
