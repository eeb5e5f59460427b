package enginemetrics

import (
	"cmp"
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// makeRoom counts the engine's oldest scrape, and with it the rest of the same page.
func (t *Tracker) makeRoom(full *engine) {
	oldest := full.pending[0].at
	t.settle(full.target, func(e *engine, s *scrape) bool { return s.at == oldest || (s.at < oldest && e.target.server != nil) })
}

// settle counts a target's scrapes that are due, in the order of their times. Those of one time are counted together.
func (t *Tracker) settle(g *target, due func(*engine, *scrape) bool) {
	type turn struct {
		at     int64
		engine *engine
	}
	var turns []turn
	delete(t.waiting, g)
	for _, e := range g.members() {
		for _, s := range e.pending {
			if !due(e, s) {
				t.waiting[g] = true
				break
			}
			turns = append(turns, turn{s.at, e})
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(a.at, b.at) })
	var moved []*engine
	for i, turn := range turns {
		if t.settleOldest(turn.engine) {
			moved = append(moved, turn.engine)
		}
		if len(moved) > 0 && (i+1 == len(turns) || turns[i+1].at != turn.at) {
			t.judgeBesideAborts(turn.at, moved)
			t.countAbandoned(g, turn.at, moved)
			t.checkHealth(g, turn.at, moved)
			t.noteUnexplained(g, turn.at, moved)
			moved = moved[:0]
		}
	}
}

// settleOldest takes an engine's oldest scrape, and tells whether it was counted.
func (t *Tracker) settleOldest(e *engine) bool {
	s := e.pending[0]
	e.pending[0], e.pending = nil, e.pending[1:]
	t.held -= s.weight + e.weight()
	defer func() { t.held += e.weight() }()
	e.dropSuperseded(s, &t.points)
	if s.at > e.settledAt {
		e.lastSeen = s.touched
	}
	c := e.continuityOf(s)
	t.noteContinuity(e, s.at, c)
	switch {
	case !e.follow(s, c):
		t.points[StalePage] += s.points
		return false
	case e.policies == 0 && e != e.target.server:
		t.points[Unmatched] += s.points
	default:
		t.points[Used] += s.points
	}
	t.countGains(e, s, e.apply(s, t.FromFiles, t.since))
	return true
}

// countGains counts all that one engine's scrape tells by itself.
func (t *Tracker) countGains(e *engine, s *scrape, gains []gain) {
	ended := e.endings.add(e.kind, gains, s.at)
	if !e.kind.Gateway {
		e.step.add(gains, ended)
	}
	if e == e.target.server {
		return
	}
	if e.kind.Gateway {
		t.countGateway(e, s.at, gains, ended)
		return
	}
	t.lookForTwin(e, s.at)
	e.noteProgress(gains, s.at)
	byTTFT, watched := e.ttftRule.rise(e, s.at)
	e.step.byTTFT, e.ttftRule.watching = e.step.byTTFT+byTTFT, watched
	if !watched && !slices.ContainsFunc(gains, func(g gain) bool { return !slices.Contains(tokenRoles, g.role) }) {
		return
	}
	if t.OnLoss != nil {
		t.OnLoss(e.policies, ended[tally.Rejected], 0)
	}
	ended[tally.Abandoned] = 0 // Aborts are counted with their kind.
	gains = e.endings.overlap.holdBack(e.kind, gains)
	t.count(e, s.at, func(_ int, counts tally.Engines) {
		counts.AddResults(ended, watched)
		for _, g := range gains {
			t.judge(counts, e.kind, g)
		}
	})
}

// noteUnexplained tells of the requests that neither rule can follow.
func (t *Tracker) noteUnexplained(g *target, at int64, moved []*engine) {
	for _, e := range moved {
		if t.OnLoss != nil && e != g.server && e.seenAt(source.TTFT, source.E2E, source.Success) == at {
			t.OnLoss(e.policies, 0, e.ttftRule.unexplainedChange(e, e.ttftRule.watching || g.http.at == at))
		}
	}
}

// count gives each policy that takes the engine a row, which fill makes.
func (t *Tracker) count(e *engine, at int64, fill func(policy int, counts tally.Engines)) {
	for i := range e.policies.All() {
		counts := tally.NewEngines(t.policies[i].Policy)
		fill(i, counts)
		t.spread(e, tally.GroupID{Policy: i, Group: e.group}, counts, at)
	}
}

// spread puts what was gained over a gap in the scrapes at the times in between, so that no window gets it as a burst.
// The pieces of a whole number are whole, and add up to it.
func (t *Tracker) spread(e *engine, id tally.GroupID, counts tally.Engines, at int64) {
	const minIntervals, mostPieces = 3, 64
	gap, pieces := at-e.countsFrom, int64(1)
	wasDown := e.restartedAt == at && e.health.state == tally.Down
	if at == e.countsAt && e.usualInterval > 0 && gap > minIntervals*e.usualInterval && !t.FromFiles && !wasDown {
		pieces = min(gap/e.usualInterval, mostPieces)
	}
	for left := pieces; left > 1; left-- {
		piece := tally.NewEngines(counts.Columns.Policy)
		for column, count := range counts.Counts {
			piece.Counts[column] = math.Round(math.Floor(count) / float64(left))
			counts.Counts[column] -= piece.Counts[column]
		}
		t.sink(id, piece, at-gap/pieces*(left-1))
	}
	t.sink(id, counts, at)
}

func (t *Tracker) judge(counts tally.Engines, kind *source.Source, g gain) {
	p := counts.Columns.Policy
	for i, c := range p.Criteria {
		if key, found := keyOf(kind, g.role); !found || c.Key != key {
			continue
		}
		s := g.counts.split(c.MaxMS / 1000)
		if c.Scales() { // A histogram does not say how long a request was.
			s.fail, s.unknown = 0, s.unknown+s.fail
		}
		counts.AddObservations(i, s.pass/g.repeats, s.fail/g.repeats, s.unknown/g.repeats)
		switch {
		case g.exponential && kind.Relayed:
			t.warnSketch()
		case !g.exponential && s.cut != nil && !t.HasSpans:
			t.warnCut(p, c, s.cut)
		}
	}
}
