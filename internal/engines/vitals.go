package engines

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/ledger"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// progress is what an engine's counters show of its work between two scrapes.
type progress struct {
	ended                 float64
	hasTokens, madeTokens bool
}

func (w progress) plus(entry *ledger.Entry) progress {
	return progress{
		ended:      w.ended + entry.Ended[tally.Finished] + entry.Ended[tally.EngineFailed],
		hasTokens:  w.hasTokens || entry.Has(source.PromptTokens, source.GeneratedTokens),
		madeTokens: w.madeTokens || ledger.MadeTokens(entry.Delta),
	}
}

// updateHealth updates each engine's health from a scrape that was answered.
func (t *Tracker) updateHealth(entries []*ledger.Entry) {
	// Some servers label their counters and their gauges differently. Counters with no gauges
	// beside them then stand for each engine that has gauges and no token counters.
	var withoutGauges progress
	for _, entry := range entries {
		e := t.engines[entry.ID]
		if entry.Restarted() {
			t.noteRestart(e, entry)
		}
		e.hasLoad = (e.hasLoad && !entry.Restarted()) || entry.HasLoad()
		e.hasCounts = e.hasCounts || entry.Has(source.TTFT, source.E2E)
		e.target.hasSeries = e.target.hasSeries || len(entry.Gains) > 0
		if !e.hasLoad {
			withoutGauges = withoutGauges.plus(entry)
		}
	}
	for _, entry := range entries {
		e := t.engines[entry.ID]
		var own progress
		if e.hasLoad && !entry.Has(source.PromptTokens, source.GeneratedTokens) {
			own = withoutGauges
		}
		own = own.plus(entry)
		if e.hasLoad && !entry.HasLoad() && own.hasTokens && !own.madeTokens && e.health.At != 0 {
			t.gaugesVanished(e, entry.At)
		} else {
			t.recordAnswer(e, entry, own)
		}
	}
}

func (t *Tracker) recordAnswer(e *engine, entry *ledger.Entry, w progress) {
	worked := w.madeTokens || e.worksWithoutTokens(entry.Delta)
	arrived := e.held.Update(entry, w.ended, worked)
	t.reportWork(e, entry.Delta, arrived, w.ended)
	e.noteInterval(entry.Delta)
	e.last = *entry.Delta
	e.last.Gains, e.deathNoted = nil, false
	if !e.isEngine() {
		t.recordArrivals(e, entry.Delta, arrived, false)
		return
	}
	isNew, wasStalled := !e.isFollowed(), e.health.State == tally.Stalled
	selfInCensus := 0
	if !isNew && e.health.MayServe() {
		selfInCensus = 1
	}
	spell := e.health.Answered(health.Vitals{
		At: entry.At, Restarted: entry.Restarted(), Worked: worked || !w.hasTokens,
		Holds: e.held.Certain, MayHold: e.held.Possible, GaugesShowLoad: entry.Held() > 0,
		ClientGaveUp: entry.Left.Waited > 0, Arrived: arrived,
	}, t.stallAfter(e))
	stalled := e.health.State == tally.Stalled || (wasStalled && !entry.Restarted())
	t.reportOwnOutage(e, entry.At, stalled)
	for g := range t.groupsOf(e) {
		g.lag = max(0, e.seen.Sub(time.Unix(0, entry.At)))
		if e.interval != 0 {
			g.Interval = e.interval
		}
		if isNew {
			g.Join(e.leg, entry.At, entry.Born, w.ended > 0)
		}
		g.AddSpell(e.leg, spell)
		if hasServingPeer := g.mayServe[e.leg] > selfInCensus; stalled && hasServingPeer {
			g.AddStall(spell)
		}
	}
	serving := !stalled && !entry.Restarted() && (worked || entry.Held() == 0)
	t.recordArrivals(e, entry.Delta, arrived, serving)
}

func (t *Tracker) recordArrivals(e *engine, d *scrape.Delta, count float64, serving bool) {
	from := max(d.From, d.Born)
	if d.From == 0 && (d.Misaligned || d.Born == 0 || count == 0) {
		// A first scrape gives no rate, but a group that holds requests is not idle.
		from, count, serving = d.At-int64(time.Minute), e.held.Load(), false
	}
	for g := range t.groupsOf(e) {
		g.AddArrivals(e.leg, from, d.At, count, serving)
	}
}

// gaugesVanished handles a scrape that has idle counters and has lost its load gauges.
// An agent such as Ray's goes on repeating the counters of a replica that has died.
func (t *Tracker) gaugesVanished(e *engine, at int64) {
	if e.held.Shown == 0 || time.Duration(at-e.health.AnsweredAt) > expiry {
		t.remove(e, at)
	} else {
		t.recordFailedScrape(e, at)
	}
}

// scrapeFailed handles an up of 0, or the stale marker of a target that was removed.
func (t *Tracker) scrapeFailed(s *scrape.Scrape) {
	tg := t.targets[s.Resource]
	if tg == nil {
		return
	}
	for _, e := range tg.engines {
		switch {
		case !e.isFollowed() || e.health.At > s.At:
		case !s.Up.Known:
			t.remove(e, s.At)
		case e.health.At < s.At:
			e.seen = s.Seen
			t.recordFailedScrape(e, s.At)
		}
	}
	t.countUnconfirmed(tg)
}

func (t *Tracker) recordFailedScrape(e *engine, at int64) {
	e.last.Levels = [source.NumRoles]scrape.Level{}
	spanTimeout := max(t.stallAfter(e), 2*time.Duration(e.interval))
	t.addSpell(e, e.health.Failed(at, t.lastSpan(e, at), spanTimeout))
	t.reportOwnOutage(e, at, false)
	if e.health.IsDead() {
		t.noteDeath(e, at)
	}
}

func (t *Tracker) remove(e *engine, at int64) {
	if e.health.Gone {
		return
	}
	e.last.Levels = [source.NumRoles]scrape.Level{}
	t.addSpell(e, e.health.Removed(t.lastSpan(e, at)))
	t.noteDeath(e, at)
}

func (t *Tracker) lastSpan(e *engine, until int64) int64 {
	_, last := t.Spans.Between(t.identityOf(e), e.health.AnsweredAt, until)
	return last
}
