package scrape

import (
	"cmp"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// minWaitForPieces is the least time that a scrape waits for a missing piece.
const minWaitForPieces = 30 * time.Second

// Settle counts the scrapes that are whole and have had no new point for the quiet time.
// One that lacks a piece waits for the next, whose cumulative counts make up for it.
func (a *Assembler) Settle(now time.Time, quiet time.Duration) {
	a.settleWhile(func(tg *target, oldest *pendingScrape) bool {
		waited := now.Sub(oldest.touched)
		switch {
		case waited < quiet:
			return false
		case oldest.isWhole(tg):
			return true
		case len(tg.pending) > 1 && !oldest.hasDeltas(): // A later scrape has its missing counts too.
			return now.Sub(tg.pending[1].touched) >= quiet && (tg.pending[1].isWhole(tg) || len(tg.pending) > 2)
		default:
			return waited >= max(minWaitForPieces, 2*time.Duration(oldest.drafts[0].interval))
		}
	})
}

// SettleAll counts every scrape, whole or not. It costs nothing for a target that has none.
func (a *Assembler) SettleAll() { a.settleWhile(func(*target, *pendingScrape) bool { return true }) }

// SettleWhole leaves out a last scrape that lacks a piece, for the first one after a restore to make up for.
func (a *Assembler) SettleWhole() {
	a.settleWhile(func(tg *target, oldest *pendingScrape) bool {
		return len(tg.pending) > 1 || oldest.hasDeltas() || oldest.isWhole(tg)
	})
}

// settleWhile goes by the scrapes' times across targets too, so that a successor is not seen before the engine that it follows.
func (a *Assembler) settleWhile(due func(*target, *pendingScrape) bool) {
	byOldest := func(x, y *target) int { return cmp.Compare(x.pending[0].at, y.pending[0].at) }
	var ready []*target
	for tg := range a.waiting {
		if due(tg, tg.pending[0]) {
			ready = append(ready, tg)
		}
	}
	slices.SortFunc(ready, byOldest)
	for len(ready) > 0 {
		tg := ready[0]
		ready = ready[1:]
		a.countOldest(tg)
		if len(tg.pending) > 0 && due(tg, tg.pending[0]) {
			place, _ := slices.BinarySearchFunc(ready, tg, byOldest)
			ready = slices.Insert(ready, place, tg)
		}
	}
}

func (a *Assembler) takeOldest(tg *target) *pendingScrape {
	oldest := tg.pending[0]
	tg.pending = slices.Delete(tg.pending, 0, 1)
	if len(tg.pending) == 0 {
		delete(a.waiting, tg)
	}
	for _, d := range oldest.drafts {
		a.buckets -= d.newBuckets
	}
	return oldest
}

func (a *Assembler) skipOldest(tg *target) {
	for _, d := range a.takeOldest(tg).drafts {
		a.leaveOut(d, d.points, Repeated)
	}
}

func (a *Assembler) countOldest(tg *target) {
	if p := tg.pending[0]; !a.WholeScrapes && len(tg.pending) > 1 && !p.isWhole(tg) && p.isPartOf(tg.pending[1]) {
		a.skipOldest(tg)
		return
	}
	p := a.takeOldest(tg)
	a.countingSince = min(a.countingSince, p.at)
	s := &Scrape{Resource: tg.resource, At: p.at, Seen: p.touched}
	server := p.find(tg.server)
	if server != nil {
		s.Up = server.gauges[source.Up].Level
	}
	for _, d := range p.drafts {
		a.dropSuperseded(d, p.at)
		if d != server && !p.failed(tg) {
			a.addDelta(s, d)
		}
	}
	if server != nil && !p.failed(tg) && len(s.Stale) == 0 {
		s.Server = a.deltaOf(server, p.at, serverContinuity(server, s))
	}
	var points int64
	for _, d := range p.drafts {
		points += d.points
	}
	if p.at > tg.countedAt && !p.failed(tg) {
		tg.countedAt = p.at
		tg.scrapes++
	}
	unmatched := a.listener.Count(s)
	a.points[Unmatched] += unmatched
	a.points[Used] += points - unmatched
}

func (a *Assembler) addDelta(s *Scrape, d *draft) {
	if delta := a.deltaOf(d, s.At, d.continuity(s.At)); delta != nil {
		delta.ScrapedTwice = !d.Source.Gateway && a.isScrapedTwice(d.reporter)
		s.Deltas = append(s.Deltas, delta)
	} else {
		s.Stale = append(s.Stale, d.ID)
	}
}

// serverContinuity follows the engines' if all have restarted, since a restarted HTTP server may have no series to show it.
func serverContinuity(server *draft, s *Scrape) Continuity {
	continues := func(d *Delta) bool { return d.From != 0 && !d.Restarted() }
	if len(s.Deltas) > 0 && s.Deltas[0].Restarted() && !slices.ContainsFunc(s.Deltas, continues) {
		return s.Deltas[0].Continuity
	}
	return server.continuity(s.At)
}

// dropSuperseded removes the samples that have been counted, or will be under another name.
func (a *Assembler) dropSuperseded(d *draft, at int64) {
	previous := d.at
	if at == d.at {
		previous = d.previousAt
	}
	drop := func(id seriesID, why PointResult) {
		a.leaveOut(d, d.samples[id].points, why)
		delete(d.samples, id)
	}
	for id, s := range d.samples {
		if s.whole == nil && s.parts != nil {
			s.whole = s.parts.Join()
		}
		switch known := d.series[id]; {
		case s.whole == nil:
			drop(id, Invalid)
		case known != nil && known.at >= at:
			drop(id, Repeated)
		case known == nil || known.rank == s.rank:
		case known.rank < s.rank && known.at >= previous: // The preferred name is still to come.
			drop(id, Repeated)
		default: // The counts under one name say nothing of those under another.
			known.last, known.created = nil, 0
		}
	}
}
