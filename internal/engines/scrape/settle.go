package scrape

import (
	"cmp"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// minPatience is the least time that a scrape waits for a missing piece.
const minPatience = 30 * time.Second

// Settle counts the scrapes that are whole and have had no new point for the quiet time.
// One that lacks a piece waits for the next, whose cumulative counts make it good.
func (a *Assembler) Settle(now time.Time, quiet time.Duration) {
	a.settleWhile(func(g *target, oldest *page) bool {
		waited := now.Sub(oldest.touched)
		switch {
		case waited < quiet:
			return false
		case oldest.isWhole(g):
			return true
		case len(g.pages) > 1 && !oldest.hasDeltas():
			return now.Sub(g.pages[1].touched) >= quiet && (g.pages[1].isWhole(g) || len(g.pages) > 2)
		default:
			return waited >= max(minPatience, 2*time.Duration(oldest.drafts[0].usual))
		}
	})
}

// SettleAll counts every scrape, whole or not. It costs nothing for a target that has none.
func (a *Assembler) SettleAll() { a.settleWhile(func(*target, *page) bool { return true }) }

// SettleWhole leaves out a last scrape that lacks a piece, for the first one after a restore to make good.
func (a *Assembler) SettleWhole() {
	a.settleWhile(func(g *target, oldest *page) bool { return len(g.pages) > 1 || oldest.hasDeltas() || oldest.isWhole(g) })
}

// settleWhile goes by the pages' times across targets too, so that a successor is not seen before the engine that it follows.
func (a *Assembler) settleWhile(due func(*target, *page) bool) {
	byOldestPage := func(x, y *target) int { return cmp.Compare(x.pages[0].at, y.pages[0].at) }
	var ready []*target
	for g := range a.waiting {
		if due(g, g.pages[0]) {
			ready = append(ready, g)
		}
	}
	slices.SortFunc(ready, byOldestPage)
	for len(ready) > 0 {
		g := ready[0]
		ready = ready[1:]
		a.countOldest(g)
		if len(g.pages) > 0 && due(g, g.pages[0]) {
			place, _ := slices.BinarySearchFunc(ready, g, byOldestPage)
			ready = slices.Insert(ready, place, g)
		}
	}
}

func (a *Assembler) takeOldest(g *target) *page {
	oldest := g.pages[0]
	if g.pages = slices.Delete(g.pages, 0, 1); len(g.pages) == 0 {
		delete(a.waiting, g)
	}
	for _, d := range oldest.drafts {
		a.held -= d.weight
	}
	return oldest
}

func (a *Assembler) skipOldest(g *target) {
	for _, d := range a.takeOldest(g).drafts {
		a.leaveOut(d, d.points, Repeated)
	}
}

func (a *Assembler) countOldest(g *target) {
	if p := g.pages[0]; !a.WholeScrapes && len(g.pages) > 1 && !p.isWhole(g) && p.isPartOf(g.pages[1]) {
		a.skipOldest(g)
		return
	}
	p := a.takeOldest(g)
	a.since = min(a.since, p.at)
	s := &Scrape{Resource: g.resource, At: p.at, Seen: p.touched}
	server := p.find(g.server)
	if server != nil {
		s.Up = server.gauges[source.Up].Level
	}
	for _, d := range p.drafts {
		a.dropSuperseded(d, p.at)
		if d != server && !p.failed(g) {
			a.addDelta(s, d)
		}
	}
	if server != nil && !p.failed(g) && len(s.Stale) == 0 {
		s.Server = a.deltaOf(server, p.at, serverContinuity(server, s))
	}
	var points int64
	for _, d := range p.drafts {
		points += d.points
	}
	if p.at > g.countedAt && !p.failed(g) {
		g.countedAt = p.at
		g.scrapes++
	}
	unmatched := a.listener.Count(s)
	a.points[Unmatched] += unmatched
	a.points[Used] += points - unmatched
}

func (a *Assembler) addDelta(s *Scrape, d *draft) {
	if delta := a.deltaOf(d, s.At, d.continuity(s.At)); delta != nil {
		delta.Twin = !d.Source.Gateway && a.hasTwin(d.reporter)
		s.Deltas = append(s.Deltas, delta)
	} else {
		s.Stale = append(s.Stale, d.ID)
	}
}

// serverContinuity follows the engines', since an HTTP server that has just restarted may have no series to show it.
func serverContinuity(server *draft, s *Scrape) Continuity {
	if len(s.Deltas) > 0 && !slices.ContainsFunc(s.Deltas, func(d *Delta) bool { return d.From != 0 && !d.Restarted() }) && s.Deltas[0].Restarted() {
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
