package engines

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/ledger"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/senders"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// drainTime is how long after its last scrape an engine may go on finishing requests.
	drainTime = int64(time.Minute)
	// exportTime is how long their spans may take to arrive.
	exportTime = int64(15 * time.Second)
	// drainedShare is how much of its load an engine must finish to have drained. The rest may be stop buttons.
	drainedShare = 0.75
)

// death is an engine that stopped while it held requests. How many it killed is known once its last spans have come.
type death struct {
	engine *engine
	sender senders.Engine
	// load is the requests that it held at lastScrape.
	load float64
	// noticed is when it was found to be dead.
	lastScrape, noticed int64
	// until is when its successor began, or 0 if it has none. Its own spans end between lastScrape and until.
	until int64
	// successorSpans are the spans in that time that are the successor's.
	successorSpans float64
}

// due is when the engine's last spans have had time to come.
func (d *death) due() int64 {
	due := max(d.lastScrape+drainTime, d.noticed)
	if d.until != 0 {
		due = min(due, d.until)
	}
	return due + exportTime
}

func (t *Tracker) identityOf(e *engine) senders.Engine {
	g := t.groups[e.groupID(noPolicy)]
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

// noteRestart ends the former process at the new one's birth time, or else at the scrape that shows the restart.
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

// countKilled counts the requests of the deaths that are due, or of all.
func (t *Tracker) countKilled(now time.Time, all bool) {
	// A span does not name its rank, so the ranks of one server are weighed together.
	type server struct {
		target     *target
		lastScrape int64
	}
	loads := map[server]float64{}
	for _, d := range t.deaths {
		loads[server{d.engine.target, d.lastScrape}] += d.load
	}
	t.deaths = slices.DeleteFunc(t.deaths, func(d death) bool {
		switch {
		case d.until == 0 && !d.engine.health.IsDead(): // It was only out of reach.
			d.engine.deathNoted = false
			return true
		case all || now.UnixNano() >= d.due():
			t.countDeath(d, loads[server{d.engine.target, d.lastScrape}])
			return true
		default:
			return false
		}
	})
}

func (t *Tracker) countDeath(d death, serverLoad float64) {
	until := cmp.Or(d.until, d.due())
	spans, _ := t.Spans.Between(d.sender, d.lastScrape, until)
	killed := math.Round(d.load * killedShare(max(0, spans-d.successorSpans)/serverLoad))
	if killed <= 0 {
		return
	}
	at := min(d.noticed, until)
	t.countForEachPolicy(&d.engine.reporter, at, func(_ int, counts tally.Engines) { counts.AddKilled(killed) })
	t.reportKilled(d.engine, killed, at)
	t.reportLoss(d.engine, killed, 0)
}

// killedShare returns the share of an engine's last load that it killed, given the share that finished after its last scrape.
// An engine that did not drain went on accepting requests, so it died with as many as it had held.
func killedShare(finished float64) float64 {
	if finished < drainedShare {
		return 1
	}
	return max(0, 1-finished)
}
