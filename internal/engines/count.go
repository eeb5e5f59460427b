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

// Count counts one target's scrape, and returns how many of its points no policy selected.
func (t listener) Count(s *scrape.Scrape) (unmatched int64) {
	if s.Failed() {
		t.scrapeFailed(s)
		return 0
	}
	for _, id := range s.Stale {
		r := t.reporterOf(id)
		r.seen = s.Seen
		t.recordDoubt(r, s.At, tally.StaleScrapes)
	}
	var entries []*ledger.Entry
	for _, d := range s.Deltas {
		r := t.reporterOf(d.ID)
		r.seen = s.Seen
		if r.policies == 0 {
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

// checkScrape warns of signs that the scraping is set up wrongly.
func (t *Tracker) checkScrape(r *reporter, d *scrape.Delta) {
	if d.TooManySeries {
		t.recordDoubt(r, d.At, tally.TooManySeries)
	}
	if d.ScrapedTwice {
		t.warnOnce("Two sets of labels have the same birth time or the same counts, so one engine seems to be scraped twice, and its requests count twice; scrape it once")
	}
	// With no earlier interval there are only two files, which may as well be of two servers.
	isGuess := d.Continuity == scrape.RestartByCounterDrop || (d.Restarted() && d.Usual == 0)
	missesScrape := d.Usual > 0 && 2*(d.At-d.From) > 3*d.Usual
	if isGuess && t.fromFiles && !missesScrape {
		t.warnOnce("The counts in the scrapes fall, which is taken for a restart; if they are of several servers, give each a folder of its own")
		t.recordDoubt(r, d.At, tally.UnclearRestart)
	}
}

// countEngines counts the engines of one scrape together, since they share their HTTP server's counters.
func (t *Tracker) countEngines(tg *target, s *scrape.Scrape, entries []*ledger.Entry) {
	unexplainedBefore := make([]float64, len(entries))
	for i, entry := range entries {
		unexplainedBefore[i] = entry.Ledger.Unexplained()
	}
	doubts := t.findLeavers(tg, s, entries)
	doubtedShare := tg.overlap.DoubtedShare(entries)
	t.updateHealth(entries)
	for i, entry := range entries {
		e := t.engines[entry.ID]
		for _, d := range doubts {
			t.recordDoubt(&e.reporter, s.At, d)
		}
		t.countEntry(e, entry, doubtedShare)
		lost := entry.Ended[tally.Rejected] + entry.Left.Refused + entry.Left.Count
		t.reportLoss(e, lost, entry.Ledger.Unexplained()-unexplainedBefore[i])
	}
}

// findLeavers fills in each entry's Left: by the HTTP server's counters for the engines behind them, and by first tokens for the rest.
func (t *Tracker) findLeavers(tg *target, s *scrape.Scrape, entries []*ledger.Entry) []tally.Doubt {
	var behindServer, others []*ledger.Entry
	var serverPolicies selector.PolicySet
	for _, entry := range entries {
		policies := t.engines[entry.ID].policies | t.unselected.policies
		if entry.Source.BehindHTTPCounters && entry.Has(source.E2E, source.Calls) {
			behindServer = append(behindServer, entry)
			serverPolicies |= policies
		} else {
			others = append(others, entry)
			entry.FindLeavers(ledger.Policies{Selected: policies, Limits: t.limits})
		}
	}
	if len(behindServer) == 0 {
		return nil
	}
	return tg.server.FindLeavers(s.Server, behindServer, others, ledger.Policies{Selected: serverPolicies, Limits: t.limits})
}

// countEntry counts one engine's part of a scrape for each of its policies. doubtedShare is as in ledger.Overlap.
func (t *Tracker) countEntry(e *engine, entry *ledger.Entry, doubtedShare float64) {
	if !entry.Left.Watched && !slices.ContainsFunc(entry.Gains, isOfRequests) {
		return
	}
	ended := entry.Ended
	ended[tally.Abandoned] = 0 // They are among the leavers, with their kind.
	if e.leg == health.Prefill {
		ended[tally.Finished] = 0 // The request goes on, and its decode leg counts it.
	}
	addRequests := func(policy int, counts tally.Engines) {
		counts.AddResults(ended, entry.Left.Watched)
		addLeavers(counts, policy, entry.Left)
	}
	t.countUnselected(entry.At, addRequests)
	for i := range e.policies.All() {
		id, scope := e.groupID(i), t.scopeOf(e, i)
		counts := tally.NewEngines(t.policies[i].Policy)
		addRequests(i, counts)
		for _, gain := range entry.Gains {
			t.countObservations(counts, e.Source, gain, scope)
		}
		if e.Source.AbortsMayBeFinished {
			doubtPasses(counts, doubtedShare)
		}
		t.reportStep(e, i, Step{From: entry.From, At: entry.At, Counts: counts})
		t.reportLatencies(id, entry.Delta, scope, doubtedShare)
		t.spreadOverGap(id, counts, entry.Delta)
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

// spreadOverGap hands counts to the sink. After a gap in the scrapes it divides them over the missed
// scrape times, so that no window gets them as a burst. Whole numbers are divided into whole pieces.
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

// countForEachPolicy has fill make a row for each policy that selects the reporter, and hands it to the sink.
func (t *Tracker) countForEachPolicy(r *reporter, at int64, fill func(policy int, counts tally.Engines)) {
	if !r.Source.Gateway {
		t.countUnselected(at, fill)
	}
	for i := range r.policies.All() {
		counts := tally.NewEngines(t.policies[i].Policy)
		fill(i, counts)
		t.sink(r.groupID(i), counts, at)
	}
}

// recordDoubt counts a doubt. A Collector also logs it once; sloctl's report gives it anyway.
func (t *Tracker) recordDoubt(r *reporter, at int64, d tally.Doubt) {
	t.countForEachPolicy(r, at, func(_ int, counts tally.Engines) { counts.AddDoubt(d) })
	if t.OnDoubt != nil {
		t.OnDoubt(d)
	}
	if !t.fromFiles && r.policies != 0 {
		t.warnOnce("A policy's figures from metrics may be too good: " + d.String())
	}
}

// countUnconfirmed counts the leavers that a next scrape was to confirm, when none will come.
func (t *Tracker) countUnconfirmed(tg *target) {
	for _, e := range tg.engines {
		t.countLeavers(e, e.ledger.Release())
	}
	i := slices.IndexFunc(tg.engines, func(e *engine) bool { return e.Source.BehindHTTPCounters && e.hasCounts })
	if i < 0 || !tg.server.Active {
		return
	}
	first := tg.engines[i]
	left, deficit := tg.server.Release()
	t.countLeavers(first, left)
	if deficit {
		t.recordDoubt(&first.reporter, first.last.At, tally.SeveralPrompts)
	}
}

func (t *Tracker) countLeavers(e *engine, left ledger.Leavers) {
	if left.Count == 0 {
		return
	}
	t.countForEachPolicy(&e.reporter, e.last.At, func(i int, counts tally.Engines) { addLeavers(counts, i, left) })
	t.reportLoss(e, left.Count, 0)
}
