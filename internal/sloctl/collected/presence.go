package collected

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
)

const (
	// longestOverlap is how long a rolling update may run a Collector beside the one that it replaces.
	longestOverlap = 5 * time.Minute
	// fewestForInterval is how many samples show a series's interval. The time between fewer may be a hole.
	fewestForInterval = 4
)

// noLimits begins the reason for counts whose criteria are not known.
const noLimits = "there is no slo_criterion_limit_seconds, which tells what criteria they are of,"

// anyVersion takes the series that have no digest.
var anyVersion = map[model.LabelValue]bool{"": true}

// spell is a time in which one Collector reported without a gap.
type spell struct{ first, last time.Time }

// presence is when each Collector ran the policy.
type presence struct {
	from, to time.Time
	running  map[model.Fingerprint]spell
	ended    []spell
	// other is the first sign in the period of a policy with this name and other criteria.
	other time.Time
	// interval is the longest of the series' usual ones.
	interval time.Duration
}

func (r reader) newPresence() *presence {
	return &presence{from: r.From, to: r.To, running: map[model.Fingerprint]spell{}}
}

// take takes pages in order.
func (p *presence) take(matrix model.Matrix, own map[model.LabelValue]bool) {
	times := map[model.Fingerprint][]model.Time{}
	for _, series := range matrix {
		collector := withoutScrapers(series.Metric, criterionLabel, digestLabel)
		p.noteInterval(series.Values)
		for _, sample := range series.Values {
			if at := sample.Timestamp.Time(); own[series.Metric[digestLabel]] {
				times[collector] = append(times[collector], sample.Timestamp)
			} else if at.After(p.from) && (p.other.IsZero() || at.Before(p.other)) {
				p.other = at
			}
		}
	}
	for collector, stamps := range times {
		slices.Sort(stamps)
		for _, stamp := range stamps {
			p.see(collector, stamp.Time())
		}
	}
}

func (p *presence) noteInterval(samples []model.SamplePair) {
	if len(samples) < fewestForInterval {
		return
	}
	times := make([]model.Time, len(samples))
	for i, sample := range samples {
		times[i] = sample.Timestamp
	}
	p.interval = max(p.interval, promdata.UsualInterval(times))
}

func (p *presence) see(collector model.Fingerprint, at time.Time) {
	current, found := p.running[collector]
	if found && p.isGap(at.Sub(current.last)) {
		p.ended, found = append(p.ended, current), false
	}
	if !found {
		current.first = at
	}
	p.running[collector] = spell{current.first, at}
}

// spells are in the order of their beginnings.
func (p *presence) spells() []spell {
	all := slices.AppendSeq(slices.Clone(p.ended), maps.Values(p.running))
	slices.SortFunc(all, func(a, b spell) int { return a.first.Compare(b.first) })
	return all
}

func (p *presence) isGap(silence time.Duration) bool {
	return promdata.IsGap(silence, cmp.Or(p.interval, promdata.CommonInterval))
}

func (p *presence) isHole(silence time.Duration) bool {
	return promdata.IsHole(silence, cmp.Or(p.interval, promdata.CommonInterval))
}

// whyUnfit allows no other version at any time, since the counters do not say which version counted.
func (p *presence) whyUnfit() string {
	switch {
	case !p.other.IsZero():
		return "at " + clockTime(p.other) + ", a Collector's policy of this name had other criteria"
	case !p.seenInPeriod():
		return noLimits + " in the period"
	default:
		return ""
	}
}

func (p *presence) seenInPeriod() bool {
	return slices.ContainsFunc(p.spells(), func(s spell) bool { return s.last.After(p.from) })
}

// hole tells of the first time in which no Collector ran the policy.
func (p *presence) hole() string {
	spells := p.spells()
	if p.isGap(spells[0].first.Sub(p.from)) {
		return "they begin only at " + clockTime(spells[0].first)
	}
	reached := spells[0].first
	for _, s := range spells {
		if s.first.After(p.from) && p.isHole(s.first.Sub(reached)) {
			return fmt.Sprintf("there are none from %s to %s", clockTime(reached), clockTime(s.first))
		}
		reached = later(reached, s.last)
	}
	if p.isHole(p.to.Sub(reached)) {
		return "they end at " + clockTime(reached)
	}
	return ""
}

// handOvers pairs each Collector that stopped with one that took its place. It returns the time in between, and tells of one that has no partner.
func (p *presence) handOvers() (unwatched time.Duration, unpaired string) {
	var starts, stops []time.Time
	for _, s := range p.spells() {
		if p.isGap(s.first.Sub(p.from.Add(-leadIn))) {
			starts = append(starts, s.first)
		}
		if p.isGap(p.to.Sub(s.last)) {
			stops = append(stops, s.last)
		}
	}
	slices.SortFunc(stops, time.Time.Compare)
	for len(starts)+len(stops) > 0 {
		switch {
		case len(stops) == 0 || (len(starts) > 0 && stops[0].Sub(starts[0]) > longestOverlap):
			if p.isGap(starts[0].Sub(p.from)) {
				return 0, "one Collector's counts begin only at " + clockTime(starts[0])
			}
			starts = starts[1:]
		case len(starts) == 0 || p.isHole(starts[0].Sub(stops[0])):
			if stops[0].After(p.from) && p.isHole(p.to.Sub(stops[0])) {
				return 0, "one Collector's counts stop at " + clockTime(stops[0]) + ", and none takes its place"
			}
			if stops[0].After(p.from) {
				unwatched += p.to.Sub(stops[0])
			}
			stops = stops[1:]
		default:
			unwatched += max(0, starts[0].Sub(later(stops[0], p.from)))
			starts, stops = starts[1:], stops[1:]
		}
	}
	return unwatched, ""
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
