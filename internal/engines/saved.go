package engines

import (
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/stored"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Save adds the baselines and the outages to a state. It calls alongside under the same lock,
// so that the counts which alongside saves are of the same scrapes as the baselines.
func (t *Tracker) Save(into *stored.State, alongside func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	alongside()
	byResource := map[uint64][]stored.Engine{}
	for id, g := range t.gateways {
		saved := t.saveReporter(&g.reporter)
		g.endings.Save(id.Source, &saved)
		byResource[id.Resource] = append(byResource[id.Resource], saved)
	}
	for id, e := range t.engines {
		byResource[id.Resource] = append(byResource[id.Resource], t.saveEngine(e))
	}
	for resource, engines := range byResource {
		saved := stored.Target{Resource: resource, Engines: engines, Server: t.scrapes.SaveServer(resource)}
		if tg := t.targets[resource]; tg != nil && saved.Server != nil {
			saved.HTTP = tg.server.Save(len(tg.engines), saved.Server.At)
		}
		into.Targets = append(into.Targets, saved)
	}
	for id, g := range t.groups {
		saved := g.Save()
		saved.Policy, saved.Selection = t.identify(id.Policy)
		saved.Group = string(id.Group)
		into.Availability = append(into.Availability, saved)
	}
}

// identify returns the name and the selection that a saved group must match to be restored.
func (t *Tracker) identify(policy int) (name, selection string) {
	selection = fmt.Sprintf("%q", t.cfg.Dimensions)
	if policy == noPolicy {
		return "", selection
	}
	return t.policies[policy].Name, selection + t.policies[policy].Selection
}

func (t *Tracker) saveReporter(r *reporter) stored.Engine {
	saved := t.scrapes.Save(r.ID)
	saved.Wanted, saved.LastSeen = r.attributes, r.seen.UnixNano()
	if r.seen.IsZero() {
		saved.LastSeen = time.Now().UnixNano()
	}
	return saved
}

func (t *Tracker) saveEngine(e *engine) stored.Engine {
	saved := t.saveReporter(&e.reporter)
	e.ledger.Save(e.Source, &saved)
	saved.Name, saved.Health, saved.Held = e.base, e.health.Save(), e.held.Held
	saved.Held.Marks = slices.Clone(saved.Held.Marks)
	saved.Health.Lost, saved.Interval = e.deathNoted, e.interval
	saved.Levels = map[string]float64{}
	for role, level := range e.last.Levels {
		if level.Known || (source.Role(role) == source.Running && e.hasLoad) {
			saved.Levels[source.Role(role).String()] = e.last.Level(source.Role(role))
		}
	}
	return saved
}

// Restore fills a new tracker. It leaves out the engines that a running tracker would have forgotten by now, and returns their number.
func (t *Tracker) Restore(from *stored.State, now time.Time) (expired int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, target := range from.Targets {
		var restored bool
		for i := range target.Engines {
			saved := &target.Engines[i]
			id := scrape.ID{Source: t.sources.Named(saved.Source), Resource: target.Resource, Labels: saved.Labels}
			if now.Sub(time.Unix(0, saved.LastSeen)) > expiry {
				expired++
			} else if id.Source != nil && t.scrapes.Restore(id, saved, now) {
				t.restoreReporter(id, saved, now)
				restored = true
			}
		}
		if server := target.Server; restored && server != nil && t.sources.Named(server.Source) != nil {
			t.scrapes.RestoreServer(target.Resource, t.sources.Named(server.Source), server, now)
		}
		if tg := t.targets[target.Resource]; tg != nil && target.HTTP != nil {
			tg.server.Restore(target.HTTP)
		}
	}
	for i := range from.Availability {
		t.restoreGroup(&from.Availability[i], now)
	}
	return expired
}

func (t *Tracker) restoreGroup(saved *stored.Availability, now time.Time) {
	id := tally.GroupID{Group: selector.Group(saved.Group)}
	id.Policy = slices.IndexFunc(t.policies, func(cp config.CompiledPolicy) bool { return cp.Name == saved.Policy })
	name, selection := t.identify(id.Policy) // An unknown name gives -1, which is noPolicy.
	isRecent := now.Sub(time.Unix(0, saved.CountedUntil)) <= expiry
	if name == saved.Policy && selection == saved.Selection && isRecent {
		t.groups[id] = &group{Group: health.RestoreGroup(saved, groupCounter{t, id})}
	}
}

func (t *Tracker) restoreReporter(id scrape.ID, saved *stored.Engine, now time.Time) {
	wanted := pcommon.NewMap()
	for name, value := range saved.Wanted {
		wanted.PutStr(name, value)
	}
	listener{t}.Describe(id, wanted, pcommon.NewMap())
	t.reporterOf(id).seen = now
	if id.Source.Gateway {
		t.gateways[id].endings.Restore(saved)
		return
	}
	e := t.engines[id]
	e.ledger.Restore(saved)
	e.health.Restore(&saved.Health)
	e.held.Held, e.deathNoted = saved.Held, saved.Health.Lost
	e.last = scrape.Delta{From: saved.PreviousAt, At: saved.At, Usual: saved.Interval}
	if saved.Interval > 0 {
		e.intervals, e.interval = []int64{saved.Interval}, saved.Interval
	}
	if saved.Name != "" {
		e.base = saved.Name
	}
	running, hasRunning := saved.Levels[source.Running.String()]
	waiting, hasWaiting := saved.Levels[source.Waiting.String()]
	e.hasLoad = hasRunning || hasWaiting
	if saved.Held.At == 0 { // The first releases kept only the gauges.
		e.held.Shown, e.held.Started = running+waiting, running+waiting
	}
	e.hasCounts = slices.ContainsFunc(saved.Series, func(s stored.Series) bool {
		return s.Role == source.TTFT.String() || s.Role == source.E2E.String()
	})
	e.target.hasSeries = e.target.hasSeries || len(saved.Series) > 0
}
