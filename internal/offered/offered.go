// Package offered counts every request once, from what the counts of spans and of engines have gained. Finished
// requests come from spans or from histograms, and lost ones only from engines, so the counts add up over Collectors.
package offered

import (
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// spanWait is how long finished requests wait for their spans, before they are judged by histograms.
	spanWait = 10 * time.Second
	// spanMemory is how long a span shows that tracing is on, where requests are few.
	spanMemory = 5 * time.Minute
)

// Counter turns snapshots into counts of offered requests. It is not safe for concurrent use.
type Counter struct {
	store *tally.OfferedStore
	cfg   *config.Config
	// requests and engines have the groups of the last snapshot.
	requests, engines map[tally.GroupID]*cursor
}

// cursor is how much of one group's totals has been counted.
type cursor struct {
	start    int64
	revision uint64
	totals   []float64

	// The rest is for engines. turnedAway is the highest that its estimate has been.
	turnedAway float64
	histograms Histograms
	// unjudged is the engines' counts that have waited since waitingSince to see whether spans come.
	// Their spans would have come after spansFrom.
	unjudged                []float64
	waitingSince, spansFrom time.Time
	// untraced is true if the last finished requests had no spans.
	untraced bool
}

// NewCounter returns one that counts into the store.
func NewCounter(store *tally.OfferedStore, cfg *config.Config) *Counter {
	return &Counter{store: store, cfg: cfg}
}

// Skip moves past a snapshot without counting it, since it was counted before a restart.
func (c *Counter) Skip(s *tally.Snapshot) {
	c.syncCursors(s)
	for i := range s.Policies {
		p := &s.Policies[i]
		for j := range p.Requests {
			c.requests[tally.GroupID{Policy: i, Group: p.Requests[j].Group}].gained(&p.Requests[j])
		}
		for j := range p.Engines {
			from := c.engines[tally.GroupID{Policy: i, Group: p.Engines[j].Group}]
			from.gained(&p.Engines[j])
			from.turnedAway = enginesOf(p.Policy, from.totals).TurnedAway()
		}
	}
}

// Count counts what a snapshot has gained. With final, nothing waits for spans.
func (c *Counter) Count(s *tally.Snapshot, final bool) {
	c.syncCursors(s)
	held := map[selector.Group]float64{}
	for _, load := range s.Loads {
		for _, level := range []*float64{load.Running, load.Waiting} {
			if level != nil {
				held[load.Group] += *level
			}
		}
	}
	for i := range s.Policies {
		p := &s.Policies[i]
		for _, pair := range assess.Pairs(p, s.Dimensions) {
			id := tally.GroupID{Policy: i, Group: pair.Key(s.Dimensions)}
			if pair.Requests != nil {
				c.countSpans(id, p.Policy, pair.Requests, s.At)
			}
			if pair.Engines != nil {
				c.countEngines(id, p, pair.Engines, held[pair.Engines.Group], s.At, final)
			}
		}
	}
}

// syncCursors drops the cursors of groups that the snapshot no longer has, and adds those of its new ones.
func (c *Counter) syncCursors(s *tally.Snapshot) {
	requests, engines := map[tally.GroupID]*cursor{}, map[tally.GroupID]*cursor{}
	keep := func(into, known map[tally.GroupID]*cursor, policy int, groups []tally.GroupCounts) {
		for i := range groups {
			id := tally.GroupID{Policy: policy, Group: groups[i].Group}
			into[id] = known[id]
			if into[id] == nil || into[id].start != groups[i].Start {
				into[id] = &cursor{start: groups[i].Start}
			}
		}
	}
	for i := range s.Policies {
		keep(requests, c.requests, i, s.Policies[i].Requests)
		keep(engines, c.engines, i, s.Policies[i].Engines)
	}
	c.requests, c.engines = requests, engines
}

// gained returns what a group's totals have gained since the last call, or nil if nothing was added.
func (from *cursor) gained(g *tally.GroupCounts) []float64 {
	if from.totals != nil && from.revision == g.Revision {
		return nil
	}
	gain := slices.Clone(g.Totals)
	for i, before := range from.totals {
		gain[i] = max(0, gain[i]-before)
	}
	from.totals, from.revision = g.Totals, g.Revision
	return gain
}

func enginesOf(p *policy.Policy, counts []float64) tally.Engines {
	return tally.Engines{Columns: tally.EngineColumns{Policy: p}, Counts: counts}
}

func (c *Counter) countSpans(id tally.GroupID, p *policy.Policy, g *tally.GroupCounts, now time.Time) {
	gain := c.requests[tally.GroupID{Policy: id.Policy, Group: g.Group}].gained(g)
	by := tally.SeenByEngine
	if p.CountsClients() {
		by = tally.SeenByClient
	}
	if gain == nil || (by == tally.SeenByEngine && c.cfg.Evidence == config.FromHistograms) {
		return
	}
	spans := tally.Requests{Columns: tally.RequestColumns{Policy: p}, Counts: gain}
	c.store.Add(id, by, func(criterion int) tally.Outcomes { return ofSpans(spans, criterion) }, now)
}

func (c *Counter) countEngines(id tally.GroupID, p *tally.PolicySnapshot, g *tally.GroupCounts, held float64, now time.Time, final bool) {
	from := c.engines[tally.GroupID{Policy: id.Policy, Group: g.Group}]
	gain := from.gained(g)
	if p.Policy.CountsClients() {
		if gain != nil {
			c.countGateway(id, from, enginesOf(p.Policy, gain), now)
		}
		return
	}
	if gain != nil {
		turnedAway := max(0, enginesOf(p.Policy, g.Totals).TurnedAway()-from.turnedAway)
		from.turnedAway += turnedAway
		gained := enginesOf(p.Policy, gain)
		c.store.Add(id, tally.SeenByEngine, func(criterion int) tally.Outcomes { return OfLosses(gained, turnedAway, criterion) }, now)
		from.wait(gained, now)
	}
	if from.waitingSince.IsZero() {
		return
	}
	traced := c.cfg.Evidence == config.FromSpans || (c.cfg.Evidence == config.FromEither && from.isTraced(p, g, now))
	spansMayCome := c.cfg.Evidence == config.FromEither && !from.untraced && now.Sub(from.waitingSince) < c.waitForSpans()
	if !traced && spansMayCome && !final {
		return
	}
	if !traced {
		outcomes := from.histograms.Take(enginesOf(p.Policy, from.unjudged), held)
		c.store.Add(id, tally.SeenByEngine, func(criterion int) tally.Outcomes { return outcomes[1+criterion] }, now)
	}
	// The next requests end after the scrape that was just counted, which came up to a flush and the quiet time ago.
	from.spansFrom = now.Add(-c.cfg.FlushInterval - config.Quiet(c.cfg))
	from.unjudged, from.waitingSince, from.untraced = nil, time.Time{}, !traced
}

// waitForSpans allows for a span that is counted only once it has waited for its prefill leg.
func (c *Counter) waitForSpans() time.Duration {
	if len(c.cfg.Prefill) > 0 {
		return spanWait + c.cfg.Join.Timeout
	}
	return spanWait
}

// wait adds to the counts that are not yet judged. They are due once a request has ended among them.
func (from *cursor) wait(gain tally.Engines, now time.Time) {
	if from.unjudged != nil {
		gain.Merge(from.unjudged)
	}
	from.unjudged = gain.Counts
	if gain.Ended() > 0 && from.waitingSince.IsZero() {
		from.waitingSince = now
	}
}

// isTraced reports whether spans have come that may be those of the requests which a group of engines has finished. One engine's
// scrape may be much later than its peers', so older spans count too if there are enough for all requests.
func (from *cursor) isTraced(p *tally.PolicySnapshot, engines *tally.GroupCounts, now time.Time) bool {
	var last int64
	var total float64
	for _, spans := range p.Requests {
		if spans.Group == selector.Overflow || engines.Group == selector.Overflow || !spans.Group.Contradicts(engines.Group) {
			last = max(last, spans.LastSeen)
			total += tally.Requests{Columns: tally.RequestColumns{Policy: p.Policy}, Counts: spans.Totals}.Total()
		}
	}
	lastSpan := time.Unix(0, last)
	areEnough := total >= enginesOf(p.Policy, engines.Totals).With(tally.Finished)
	return now.Sub(lastSpan) <= spanMemory && (!lastSpan.Before(from.spansFrom) || areEnough)
}

// countGateway counts a gateway's metrics. A policy with server criteria too has its results from engines, and only the gateway's latencies.
func (c *Counter) countGateway(id tally.GroupID, from *cursor, gain tally.Engines, now time.Time) {
	p := gain.Columns.Policy
	if gain.Counts[gain.Columns.Gateway()] == 0 {
		return
	}
	if p.HasServerCriteria() {
		gain = latenciesAtGateway(gain)
	}
	outcomes := from.histograms.Take(gain, gatewayCarry)
	c.store.Add(id, tally.SeenByGateway, func(criterion int) tally.Outcomes {
		sum := OfLosses(gain, 0, criterion)
		for o, count := range outcomes[1+criterion] {
			sum[o] += count
		}
		return sum
	}, now)
}

// gatewayCarry stands in for the requests that run behind a gateway, which has no gauge of them.
const gatewayCarry = 1000

// latenciesAtGateway keeps the client criteria's observations, and takes the largest histogram's count for the finished requests.
func latenciesAtGateway(all tally.Engines) tally.Engines {
	own := tally.NewEngines(all.Columns.Policy)
	var finished float64
	for i, c := range all.Columns.Policy.Criteria {
		if c.Key.IsClient() {
			own.AddObservations(i, all.Observations(i, judge.Pass), all.Observations(i, judge.Fail), all.Observations(i, judge.CriterionUnknown))
			finished = max(finished, all.Observed(i))
		}
	}
	own.AddResults([tally.NumResults]float64{tally.Finished: finished}, false)
	return own
}
