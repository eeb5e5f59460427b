package engines

import (
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/ledger"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Count takes one target's scrape.
func (t listener) Count(s *scrape.Scrape) (unmatched int64) {
	if s.Up.Given && (!s.Up.Known || s.Up.Value == 0) {
		t.scrapeFailed(s)
		return 0
	}
	for _, id := range s.Stale {
		t.reporterOf(id).seen = s.Seen
		t.recordDoubt(t.reporterOf(id), s.At, tally.StaleScrapes)
	}
	var entries []*ledger.Entry
	for _, d := range s.Deltas {
		r := t.reporterOf(d.ID)
		if r.seen = s.Seen; r.policies == 0 {
			unmatched += d.Points
		}
		t.checkScrape(r, d)
		if d.Source.Gateway {
			t.countGateway(t.gateways[d.ID], d)
		} else {
			entries = append(entries, t.engines[d.ID].ledger.NewEntry(d))
		}
	}
	if len(entries) > 0 {
		t.countEngines(t.targets[s.Resource], s, entries)
	}
	return unmatched
}

func (t *Tracker) reporterOf(id scrape.ID) *reporter {
	if id.Source.Gateway {
		return &t.gateways[id].reporter
	}
	return &t.engines[id].reporter
}

func (t *Tracker) checkScrape(r *reporter, d *scrape.Delta) {
	if d.TooManySeries {
		t.recordDoubt(r, d.At, tally.TooManySeries)
	}
	if d.ScrapedTwice {
		t.warnOnce("Two sets of labels have the same birth time or the same counts, so one engine seems to be scraped twice, and its requests count twice; scrape it once")
	}
	// Two files alone may as well be of two servers.
	isGuess := d.Continuity == scrape.RestartByCounterDrop || (d.Restarted() && d.Usual == 0)
	missesScrape := d.Usual > 0 && 2*(d.At-d.From) > 3*d.Usual
	if isGuess && t.fromFiles && !missesScrape {
		t.warnOnce("The counts in the scrapes fall, which is taken for a restart; if they are of several servers, give each a folder of its own")
		t.recordDoubt(r, d.At, tally.UnclearRestart)
	}
}

func (t *Tracker) countEngines(g *target, s *scrape.Scrape, entries []*ledger.Entry) {
	unexplainedBefore := make([]float64, len(entries))
	var served, others []*ledger.Entry
	var taken selector.PolicySet
	for i, entry := range entries {
		unexplainedBefore[i] = entry.Ledger.Unexplained()
		policies := t.engines[entry.ID].policies | t.unselected.policies
		if entry.Source.BehindHTTPCounters && entry.Has(source.E2E, source.Calls) {
			served = append(served, entry)
			taken |= policies
		} else {
			others = append(others, entry)
			entry.FindLeavers(ledger.Policies{Selected: policies, Limits: t.limits})
		}
	}
	var doubts []tally.Doubt
	if len(served) > 0 {
		doubts = g.server.FindLeavers(s.Server, served, others, ledger.Policies{Selected: taken, Limits: t.limits})
	}
	doubted := g.overlap.DoubtedShare(entries)
	t.updateHealth(entries)
	for i, entry := range entries {
		e := t.engines[entry.ID]
		for _, d := range doubts {
			t.recordDoubt(&e.reporter, s.At, d)
		}
		t.countEntry(e, entry, doubted)
		if t.OnLoss != nil {
			lost := entry.Ended[tally.Rejected] + entry.Left.Refused + entry.Left.Count
			t.OnLoss(e.policies, lost, entry.Ledger.Unexplained()-unexplainedBefore[i])
		}
	}
}

func (t *Tracker) countEntry(e *engine, entry *ledger.Entry, doubted float64) {
	if !entry.Left.Watched && !slices.ContainsFunc(entry.Gains, isOfRequests) {
		return
	}
	ended := entry.Ended
	ended[tally.Abandoned] = 0 // They are among the leavers, with their kind.
	if e.leg == health.Prefill {
		ended[tally.Finished] = 0 // The request goes on, and its decode leg counts it.
	}
	t.countUnselected(entry.At, func(i int, counts tally.Engines) {
		counts.AddResults(ended, entry.Left.Watched)
		addLeavers(counts, i, entry.Left)
	})
	for i := range e.policies.All() {
		counts := tally.NewEngines(t.policies[i].Policy)
		counts.AddResults(ended, entry.Left.Watched)
		addLeavers(counts, i, entry.Left)
		for _, g := range entry.Gains {
			t.countObservations(counts, e.Source, g, t.scopeOf(e, i))
		}
		if e.Source.AbortsMayBeFinished {
			doubtPasses(counts, doubted)
		}
		t.reportStep(e, i, Step{From: entry.From, At: entry.At, Counts: counts})
		t.reportLatencies(tally.GroupID{Policy: i, Group: e.group}, entry.Delta, t.scopeOf(e, i), doubted)
		t.spreadOverGap(tally.GroupID{Policy: i, Group: e.group}, counts, entry.Delta)
	}
}

func isOfRequests(g scrape.Gain) bool {
	return g.Role != source.PromptTokens && g.Role != source.GeneratedTokens && g.Role != source.Preemptions
}

func addLeavers(counts tally.Engines, policy int, left ledger.Leavers) {
	counts.AddResults(ledger.Results{tally.Rejected: left.Refused}, left.Count > 0)
	counts.AddAbandoned(tally.DrivenAway, left.DrivenAway[policy])
	counts.AddAbandoned(left.Others, left.Count-left.DrivenAway[policy])
}

// spreadOverGap puts what was gained over a gap in the scrapes at the times in between, so that no window gets it as a burst.
// The pieces of a whole number are whole, and add up to it.
func (t *Tracker) spreadOverGap(id tally.GroupID, counts tally.Engines, d *scrape.Delta) {
	const mostPieces = 64
	gap, pieces := d.At-d.From, int64(1)
	if d.AfterGap() && !d.Restarted() && !t.fromFiles {
		pieces = min(gap/d.Usual, mostPieces)
	}
	for left := pieces; left > 1; left-- {
		piece := tally.NewEngines(counts.Columns.Policy)
		for column, count := range counts.Counts {
			piece.Counts[column] = math.Round(math.Floor(count) / float64(left))
			counts.Counts[column] -= piece.Counts[column]
		}
		t.sink(id, piece, d.At-gap/pieces*(left-1))
	}
	t.sink(id, counts, d.At)
}

// countForEachPolicy gives each policy that takes a reporter a row, which fill makes.
func (t *Tracker) countForEachPolicy(r *reporter, at int64, fill func(policy int, counts tally.Engines)) {
	if !r.Source.Gateway {
		t.countUnselected(at, fill)
	}
	for i := range r.policies.All() {
		counts := tally.NewEngines(t.policies[i].Policy)
		fill(i, counts)
		t.sink(tally.GroupID{Policy: i, Group: r.group}, counts, at)
	}
}

// recordDoubt also logs the reason once, where no report will give it.
func (t *Tracker) recordDoubt(r *reporter, at int64, d tally.Doubt) {
	t.countForEachPolicy(r, at, func(_ int, counts tally.Engines) { counts.AddDoubt(d) })
	if t.OnDoubt != nil {
		t.OnDoubt(d)
	}
	if !t.fromFiles && r.policies != 0 {
		t.warnOnce("A policy's figures from metrics may be too good: " + d.String())
	}
}

// countUnconfirmed counts the leavers that wait for a next scrape, when none will come.
func (t *Tracker) countUnconfirmed(g *target) {
	record := func(e *engine, left ledger.Leavers) {
		if left.Count == 0 {
			return
		}
		t.countForEachPolicy(&e.reporter, e.last.At, func(i int, counts tally.Engines) { addLeavers(counts, i, left) })
		if t.OnLoss != nil {
			t.OnLoss(e.policies, left.Count, 0)
		}
	}
	for _, e := range g.engines {
		record(e, e.ledger.Release())
	}
	if i := slices.IndexFunc(g.engines, func(e *engine) bool { return e.Source.BehindHTTPCounters && e.hasCounts }); i >= 0 && g.server.Active {
		left, deficit := g.server.Release()
		if record(g.engines[i], left); deficit {
			t.recordDoubt(&g.engines[i].reporter, g.engines[i].last.At, tally.SeveralPrompts)
		}
	}
}
