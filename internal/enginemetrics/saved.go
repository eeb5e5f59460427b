package enginemetrics

import (
	"cmp"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/stored"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Save copies the baselines out. It calls alongside before any further scrape is counted, so that the counts saved there fit them.
func (t *Tracker) Save(alongside func()) []stored.Target {
	t.mu.Lock()
	defer t.mu.Unlock()
	alongside()
	saved := make([]stored.Target, 0, len(t.targets))
	for resource, g := range t.targets {
		target := stored.Target{Resource: resource}
		for _, e := range g.engines {
			target.Engines = append(target.Engines, e.save())
		}
		if g.server != nil {
			target.Server = new(g.server.save())
		}
		if h := &g.http; h.at != 0 {
			target.HTTP = &stored.HTTPRule{
				At: h.at, Engines: h.engines, Gap: h.gap.latest - h.gap.mark, Skew: h.skewAtMark, WithToken: h.leavers.withToken, Batched: h.batched,
			}
		}
		saved = append(saved, target)
	}
	return saved
}

func (e *engine) save() stored.Engine {
	h := &e.health
	saved := stored.Engine{
		Source: e.kind.Name, Labels: e.labels, Wanted: e.wanted, LastSeen: e.lastSeen.UnixNano(),
		At: e.settledAt, PreviousAt: e.previousAt, RestartedAt: e.restartedAt, Interval: cmp.Or(e.usualInterval, int64(e.interval())), Scrapes: e.scrapes,
		Levels: map[string]float64{}, Behind: map[string]float64{}, WithToken: e.leavers.withToken,
		Health: stored.Health{
			State: h.state.String(), At: h.at, ProgressAt: h.progressAt, KnownUntil: h.knownUntil, AliveAt: h.aliveAt,
			Holding: h.holding, Stuck: h.stuck, FailedScrapes: h.failedScrapes,
		},
	}
	if e.ttftRule.marked {
		saved.TTFTMark = new(e.ttftRule.floor.mark)
	}
	for role := range source.NumRoles {
		if e.levels[role].at != 0 {
			saved.Levels[role.String()] = e.level(role)
		}
	}
	for _, role := range []source.Role{source.E2E, source.Success, source.Ended} {
		if behind := e.endings.handedOut() - e.endings.sums[role]; e.seenAt(role) != 0 && behind > 0 && !e.kind.SuccessExcludesAborts {
			saved.Behind[role.String()] = behind
		}
	}
	for id, created := range e.created {
		saved.Births = append(saved.Births, stored.Birth{Role: id.role.String(), Variant: id.variant, Rank: id.rank, Created: created})
	}
	for id, s := range e.series {
		point := stored.Series{
			Role: id.role.String(), Variant: id.variant, Rank: s.rank, At: s.at, PreviousAt: s.previousAt, Start: s.start,
			Total: s.total, Delta: s.last == nil, StartIsSenders: s.startIsSenders,
		}
		for _, b := range s.last {
			if b.count > 0 {
				point.Buckets = append(point.Buckets, stored.HistogramBucket{Lower: b.lower, Upper: b.upper, Count: b.count})
			}
		}
		saved.Series = append(saved.Series, point)
	}
	return saved
}

// Restore fills a new tracker. It returns how many engines are left out, having been silent for so long that a running tracker would have forgotten them.
func (t *Tracker) Restore(saved []stored.Target, now time.Time) (expired int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, target := range saved {
		for _, from := range target.Engines {
			id := engineID{t.sources.Named(from.Source), target.Resource, from.Labels}
			if now.Sub(time.Unix(0, from.LastSeen)) > expiry {
				expired++
			} else if id.kind != nil && t.engines[id] == nil && len(t.engines) < maxEngines {
				t.restore(t.enrol(id), &from, now)
			}
		}
		g := t.targets[target.Resource]
		if g == nil || target.Server == nil || t.sources.Named(target.Server.Source) == nil {
			continue
		}
		t.restore(g.serverOf(t.sources.Named(target.Server.Source)), target.Server, now)
		if h := target.HTTP; h != nil {
			g.http = httpRule{at: h.At, engines: h.Engines, skewAtMark: h.Skew, batched: h.Batched, gap: highWater{latest: h.Gap}}
			g.http.leavers.resume(h.WithToken)
		}
	}
	return expired
}

func (t *Tracker) restore(e *engine, from *stored.Engine, now time.Time) {
	g, wanted := e.target, pcommon.NewMap()
	for name, value := range from.Wanted {
		wanted.PutStr(name, value)
	}
	t.choose(e, wanted, pcommon.NewMap())
	e.restored, e.lastSeen, e.scrapes = true, now, from.Scrapes
	e.settledAt, e.previousAt, e.restartedAt = from.At, from.PreviousAt, from.RestartedAt
	e.restoreSeries(from)
	e.countsFrom = e.countsAt - from.Interval
	e.leavers.resume(from.WithToken)
	if from.TTFTMark != nil {
		e.ttftRule.marked = true
		e.ttftRule.floor.startAt(*from.TTFTMark)
	}
	for name, value := range from.Levels {
		// The load is not reported until a scrape confirms it.
		if role, known := source.ParseRole(name); known {
			e.levels[role] = level{at: from.At, value: value}
		}
	}
	for name, behind := range from.Behind {
		if role, known := source.ParseRole(name); known {
			e.endings.sums[role] = -behind
		}
	}
	h := &from.Health
	e.health = health{
		at: h.At, seen: now, progressAt: h.ProgressAt, knownUntil: h.KnownUntil, aliveAt: h.AliveAt,
		holding: h.Holding, stuck: h.Stuck, failedScrapes: h.FailedScrapes,
	}
	for state := range tally.NumHealths {
		if state.String() == h.State {
			e.health.state = state
		}
	}
	if e != g.server {
		e.noteProgress(nil, e.settledAt)
	}
	g.clock = clock{latest: max(g.clock.latest, e.settledAt), seen: now.UnixNano()}
	t.held += e.weight()
}

func (e *engine) restoreSeries(from *stored.Engine) {
	for _, birth := range from.Births {
		if role, known := source.ParseRole(birth.Role); known {
			e.created[aliasID{seriesID{role, birth.Variant}, birth.Rank}] = birth.Created
		}
	}
	for _, point := range from.Series {
		role, known := source.ParseRole(point.Role)
		if !known || len(e.series) == e.maxSeries() {
			continue
		}
		s := &series{
			at: point.At, previousAt: point.PreviousAt, start: point.Start, total: point.Total, before: point.Total,
			rank: point.Rank, startIsSenders: point.StartIsSenders,
		}
		if !point.Delta {
			s.last = histogram{}
		}
		for _, b := range point.Buckets {
			s.last = append(s.last, bucket{b.Lower, b.Upper, b.Count})
		}
		e.series[seriesID{role, point.Variant}] = s
		e.roleAt[role], e.previousRoleAt[role] = max(e.roleAt[role], s.at), max(e.previousRoleAt[role], s.previousAt)
		e.endings.at[role], e.countsAt = e.roleAt[role], max(e.countsAt, s.at)
	}
}
