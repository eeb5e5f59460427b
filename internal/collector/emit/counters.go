package emit

import (
	"cmp"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// zeroPatience is how long refused zeros are offered again. An error may come
// from one exporter of several, and the others should not wait for ever.
const zeroPatience = int64(time.Minute)

// progress is what one pipeline has accepted of one group.
type progress struct {
	tally.Delivery
	start    int64
	revision uint64
	// zeroedAt is when the zeros were accepted; 0 until then.
	firstOffered, zeroedAt int64
	// exemplars wait here until the counts that they belong to are accepted.
	exemplars exemplars
}

func (p *progress) has(revision uint64) bool {
	return p != nil && p.Totals != nil && p.revision == revision
}

func (e *export) addCounters(key groupKey, group *tally.GroupCounts) {
	p := e.groups[key]
	if p == nil || p.start != group.Start {
		p = &progress{start: group.Start, firstOffered: e.at, Delivery: tally.Delivery{Until: group.Start}}
		e.groups[key] = p
	}
	p.exemplars.renew(group.Exemplars)
	// Prometheus keeps milliseconds, and refuses two values at one time.
	at := max(e.at, p.Until+int64(time.Millisecond))
	// A new cumulative counter is sent as zero first, or rate() would miss its first increase.
	if !e.settings.Delta && p.Totals == nil {
		switch {
		case e.final && p.zeroedAt == 0:
			e.addZeros(key, group, p.start)
		case !e.final && p.heldAtZero(e.at, int64(e.settings.ZeroHold)):
			e.addZeros(key, group, at)
			e.onAccepted(func() { p.Until, p.zeroedAt = at, cmp.Or(p.zeroedAt, e.at) })
			return
		}
	}
	e.addTotals(key, group, p, at)
}

func (p *progress) heldAtZero(now, hold int64) bool {
	if p.zeroedAt == 0 {
		return now-p.firstOffered < hold+zeroPatience
	}
	return now-p.zeroedAt < hold
}

func (e *export) addZeros(key groupKey, group *tally.GroupCounts, at int64) {
	for i := range key.schema.counters {
		if c := &key.schema.counters[i]; c.shown(group.Totals) {
			e.payload.add(key.series(c), group.Start, at, 0)
		}
	}
}

func (e *export) addTotals(key groupKey, group *tally.GroupCounts, p *progress, at int64) {
	for i := range key.schema.counters {
		c := &key.schema.counters[i]
		if !c.shown(group.Totals) {
			continue
		}
		value := group.Totals[c.column]
		if e.settings.Delta && p.Totals != nil {
			value -= p.Totals[c.column]
		}
		point := e.payload.add(key.series(c), e.startOf(p), at, value)
		for _, exemplar := range p.exemplars {
			if exemplar.Column == c.column {
				e.payload.addExemplar(point, exemplar.Exemplar)
			}
		}
	}
	e.onAccepted(func() {
		p.Delivery, p.revision = tally.Delivery{Totals: group.Totals, Until: at}, group.Revision
		p.exemplars.accepted(e.at, e.exemplarHold())
	})
}

// exemplarHold is 0 for deltas, whose exemplars belong to one point alone.
func (e *export) exemplarHold() int64 {
	if e.settings.Delta {
		return 0
	}
	return int64(e.settings.ZeroHold)
}

// endCounters marks the counters of an expired group as stale.
func (e *export) endCounters(key groupKey, p *progress) {
	if p.Totals == nil {
		delete(e.groups, key)
		return
	}
	for i := range key.schema.counters {
		if c := &key.schema.counters[i]; c.shown(p.Totals) {
			e.payload.addStale(key.series(c), e.startOf(p), max(e.at, p.Until))
		}
	}
	e.onAccepted(func() { delete(e.groups, key) })
}

func (e *export) startOf(p *progress) int64 {
	if e.settings.Delta {
		return p.Until
	}
	return p.start
}

func (k groupKey) series(c *counter) series { return series{owner{k.schema.policy, k.group}, c.kind} }
