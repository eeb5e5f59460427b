package engines

import (
	"math"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/ledger"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/senders"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// drainTime is how long after its last scrape an engine may go on finishing requests, and exportTime how long their spans may take to come.
	drainTime  = int64(time.Minute)
	exportTime = int64(15 * time.Second)
	// drainedShare is how much of its load an engine must finish to have drained. The rest may be stop buttons.
	drainedShare = 0.75
)

// death is an engine that stopped while it held requests. How many it killed is known once its last spans have come.
type death struct {
	engine *engine
	sender senders.Engine
	load   float64
	// Its own spans end after lastScrape and by until, which is 0 unless a restart sets it.
	lastScrape, noticed, until int64
	// successorSpans are among those spans, and not its own.
	successorSpans float64
}

func (t *Tracker) identityOf(e *engine) senders.Engine {
	g := t.groups[tally.GroupID{Policy: noPolicy, Group: e.group}]
	peers := 0
	if g != nil {
		peers = g.answering[e.leg]
		if g.wasAnswering[e] {
			peers--
		}
	}
	return senders.Engine{Names: e.names, Group: e.group, Alone: peers == 0}
}

func (t *Tracker) noteDeath(e *engine, at int64) {
	if !e.deathNoted && e.held.Load() > 0 {
		t.deaths = append(t.deaths, death{engine: e, sender: t.identityOf(e), load: e.held.Load(), lastScrape: e.health.AnsweredAt, noticed: at})
	}
	e.deathNoted = true
}

func (t *Tracker) noteRestart(e *engine, entry *ledger.Entry) {
	t.noteDeath(e, entry.At)
	for i := range t.deaths {
		d := &t.deaths[i]
		switch {
		case d.engine != e || d.until != 0:
		case d.lastScrape < entry.Born && entry.Born < entry.At:
			d.until = entry.Born
		default:
			d.until, d.successorSpans = entry.At, entry.Ended[tally.Finished]
		}
	}
}

// countKilled counts the deaths whose spans have had time to come, or all. One whose engine turns out to have lived on is none.
func (t *Tracker) countKilled(now time.Time, all bool) {
	// The ranks of a server have their spans in common.
	type server struct {
		target     *target
		lastScrape int64
	}
	loads := map[server]float64{}
	for _, d := range t.deaths {
		loads[server{d.engine.target, d.lastScrape}] += d.load
	}
	t.deaths = slices.DeleteFunc(t.deaths, func(d death) bool {
		if d.until == 0 && !d.engine.health.IsDead() {
			d.engine.deathNoted = false
			return true
		}
		due := max(d.lastScrape+drainTime, d.noticed) + exportTime
		if d.until != 0 {
			due = min(due, d.until+exportTime)
		}
		if now.UnixNano() < due && !all {
			return false
		}
		if d.until == 0 {
			d.until = due
		}
		later, _ := t.Spans.Between(d.sender, d.lastScrape, d.until)
		killed := d.load * killedShare(max(0, later-d.successorSpans)/loads[server{d.engine.target, d.lastScrape}])
		if killed = math.Round(killed); killed > 0 {
			at := min(d.noticed, d.until)
			t.countForEachPolicy(&d.engine.reporter, at, func(_ int, counts tally.Engines) { counts.AddKilled(killed) })
			t.reportKilled(d.engine, killed, at)
			if t.OnLoss != nil {
				t.OnLoss(d.engine.policies, killed, 0)
			}
		}
		return true
	})
}

// killedShare takes the spans that ended after an engine's last scrape, for each request that it held then.
// An engine that did not drain went on taking requests, so that it died with as many as it had held.
func killedShare(finished float64) float64 {
	if finished < drainedShare {
		return 1
	}
	return max(0, 1-finished)
}
