package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
)

// scrapesPerStep is the least for which steps save anything.
const scrapesPerStep = 4

// margin is read whole on either side of an event: time enough to learn the interval, and to see a silence for a hole.
func margin(interval time.Duration) time.Duration { return max(2*time.Minute, 8*interval) }

// runUp is read before an event. A step spreads its arrivals evenly, so the traffic by which an outage is judged must come after the last.
func runUp(interval time.Duration) time.Duration { return max(leadIn+2*interval, margin(interval)) }

// readCoarse reads a piece's steps, and every scrape of the times in which something happened.
func (r *reader) readCoarse(ctx context.Context, piece stretch) error {
	if r.listing.pulseSeries == 0 {
		return r.readRaw(ctx, piece)
	}
	// VictoriaMetrics moves steps to multiples of their length. The one before the piece gives the first its gains.
	onStep := func(at model.Time) model.Time { return at - at%model.Time(r.step.Milliseconds()) }
	grid := v1.Range{Start: onStep(piece.from).Time(), End: onStep(piece.to).Time(), Step: r.step}
	steps, err := r.targetsOf(r.listing.selectors(r.Server.Selector, anyMeaning), func(selector string) (model.Matrix, error) {
		return r.Server.QueryRange(ctx, selector, grid)
	})
	if err != nil {
		return err
	}
	reach := r.repeatsFor() + r.StallAfter + runUp(r.fleet.interval)
	around := stretch{piece.from.Add(-reach), min(piece.to.Add(reach), r.period.to)}
	targets, err := r.samplesOf(ctx, r.listing.selectors(r.Server.Selector, isPulse), around)
	if err != nil {
		return err
	}
	pulses := pulsesOf(targets)
	if !pulses.canStandFor(steps, r.step) {
		return r.readRaw(ctx, piece)
	}
	events := slices.Concat(
		pulses.events(around, r.StallAfter, r.repeatsFor()),
		r.misses.worstSteps(steps, r.Limits, r.step),
		[]stretch{{0, r.period.from}, {r.period.to, r.period.to}},
	)
	from := piece.from
	for _, eventful := range widen(events, pulses.interval, piece) {
		r.takeSteps(steps, pulses, stretch{from, eventful.from})
		if err := r.readRaw(ctx, eventful); err != nil {
			return err
		}
		from = eventful.to
	}
	r.takeSteps(steps, pulses, stretch{from, piece.to})
	return nil
}

// repeatsFor is how long the steps may go on showing a series that has ended. VictoriaMetrics looks back a whole step.
func (r *reader) repeatsFor() time.Duration { return max(r.step, promdata.LookBack) }

// widen returns the parts of the piece that lie around any event, in order.
func widen(events []stretch, interval time.Duration, piece stretch) (joined []stretch) {
	slices.SortFunc(events, func(a, b stretch) int { return cmp.Compare(a.from, b.from) })
	for _, event := range events {
		wide := stretch{max(event.from.Add(-runUp(interval)), piece.from), min(event.to.Add(margin(interval)), piece.to)}
		switch last := len(joined) - 1; {
		case wide.from >= wide.to:
		case last >= 0 && wide.from <= joined[last].to:
			joined[last].to = max(joined[last].to, wide.to)
		default:
			joined = append(joined, wide)
		}
	}
	return joined
}

// takeSteps passes on the scrapes that the steps of a calm stretch show, each at its own time.
func (r *reader) takeSteps(steps []*target, pulses pulses, calm stretch) {
	byEndpoint := map[*endpoint][]scrape{}
	for _, t := range steps {
		e, pulse := r.fleet.byTarget[t.key], pulses.byTarget[t.key]
		if e == nil || pulse == nil { // Its first scrapes are an event, which is yet to come.
			continue
		}
		for _, step := range t.times {
			if at, found := pulse.scrapeAt(step); found && calm.from < step && step <= calm.to {
				byEndpoint[e] = append(byEndpoint[e], scrape{e, t, at, step})
			}
		}
	}
	var all []scrape
	for _, e := range slices.SortedFunc(maps.Keys(byEndpoint), byNumber) {
		for _, s := range e.take(byEndpoint[e]) {
			all, r.fleet.scraped[e] = append(all, s), sightingOf(s)
		}
	}
	r.pass(all)
}
