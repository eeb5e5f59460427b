// Package enginemetrics turns the histograms, counters and gauges of engines into
// counts for each policy. It never gives a count that the engine did not.
package enginemetrics

import (
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	maxEngines = 10_000
	// maxHeld bounds the buckets in memory, of 24 bytes each.
	maxHeld = 8_000_000
	// expiry is how long a silent engine is remembered.
	expiry = 15 * time.Minute
)

var keyOfRole = [...]policy.Key{
	source.TTFT: policy.ServerTTFT, source.E2E: policy.ServerE2E, source.Queue: policy.ServerQueue,
	source.TPOT: policy.ServerTPOT, source.ITL: policy.ServerITL,
}

// Sink takes what one scrape adds to one policy's group. The time is the scrape's, in Unix nanoseconds.
type Sink func(id tally.GroupID, counts tally.Engines, at int64)

// Tracker follows engines from scrape to scrape. It is safe for concurrent use.
type Tracker struct {
	// HasSpans spares the advice on bucket bounds, where spans give exact figures anyway. Set it between uses.
	HasSpans bool
	// FromFiles tells that every scrape is whole, and that a restart may be two servers mixed up.
	FromFiles bool
	// OnLoss, if set, is told of each scrape, whether or not a policy takes its engine: how many requests
	// it shows to be lost, and by how much it changes the number that may have been abandoned unseen.
	OnLoss func(policies selector.PolicySet, lost, unexplained float64)
	// OnOutage, if set, is told of the seconds in which no engine of a group served, whatever the policies. They may be 0.
	OnOutage func(group selector.Group, seconds float64)

	sources  *source.Catalog
	policies []config.CompiledPolicy
	selector *selector.Selector
	// eligible policies take engine metrics.
	eligible selector.PolicySet
	sink     Sink
	logger   *zap.Logger

	mu      sync.Mutex
	labels  *selector.Labels
	engines map[engineID]*engine
	held    int
	warned  map[warning]bool
}

// NewTracker returns a tracker that knows no engine.
func NewTracker(cfg *config.Config, policies []config.CompiledPolicy, sink Sink, logger *zap.Logger) *Tracker {
	t := &Tracker{sources: config.Catalog(cfg), policies: policies, sink: sink, logger: logger, engines: map[engineID]*engine{}, warned: map[warning]bool{}}
	for i, cp := range policies {
		if cp.TakesEngines() {
			t.eligible |= selector.Only(i)
		}
	}
	schema := t.sources.NewSchema(cfg.Dimensions)
	t.selector = config.Selector(policies, schema)
	t.labels = schema.NewLabels()
	return t
}

func (t *Tracker) admit(id engineID, resource, attributes pcommon.Map, now time.Time) *engine {
	if len(t.engines) == maxEngines {
		t.warnFull()
		return nil
	}
	t.labels.SetResource(resource)
	for key, value := range attributes.All() {
		if id.kind.Labels.NamesEngine(key) {
			t.labels.Offer(key, value)
		}
	}
	e := &engine{
		kind: id.kind, policies: t.selector.Select(t.labels) & t.eligible, group: selector.Group(t.labels.AppendGroup(nil)), lastSeen: now,
		series: map[seriesID]*series{}, created: map[aliasID]float64{},
	}
	t.engines[id] = e
	return e
}

// scrapesBefore counts the earlier scrapes of the resource's best-known engine.
func (t *Tracker) scrapesBefore(id engineID, at int64) (most int) {
	for other, e := range t.engines {
		if other.resource != id.resource {
			continue
		}
		earlier := e.scrapes
		if e.settledAt >= at {
			earlier--
		}
		for _, s := range e.pending {
			if s.at > e.settledAt && s.at < at {
				earlier++
			}
		}
		most = max(most, earlier)
	}
	return most
}

// Settle counts the scrapes that have had no new point for the quiet time, and forgets engines that went away.
func (t *Tracker) Settle(now time.Time, quiet time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, e := range t.engines {
		for len(e.pending) > 0 && e.ready(now, quiet) {
			t.settleOldest(e)
		}
		if len(e.pending) == 0 && now.Sub(e.lastSeen) > expiry {
			t.held -= e.weight()
			delete(t.engines, id)
		}
	}
}

// Drain counts every scrape, whole or not.
func (t *Tracker) Drain() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.engines {
		for len(e.pending) > 0 {
			t.settleOldest(e)
		}
	}
}

func (t *Tracker) settleOldest(e *engine) {
	s := e.pending[0]
	e.pending[0], e.pending = nil, e.pending[1:]
	t.held -= s.weight + e.weight()
	restartedAt := e.restartedAt
	gains := e.apply(s, t.FromFiles)
	if t.FromFiles && e.restartedAt != restartedAt {
		t.warnRestart()
	}
	t.held += e.weight()

	ended := e.endings.add(e.kind, gains, s.at)
	var watched bool
	ended[tally.Abandoned], watched = e.abandoned.rise(e, s.at)
	if len(gains) == 0 && !watched {
		return
	}
	if t.OnLoss != nil {
		t.OnLoss(e.policies, ended[tally.Abandoned]+ended[tally.Rejected], e.abandoned.unexplainedChange(e, watched))
	}
	for i := range e.policies.All() {
		counts := tally.NewEngines(t.policies[i].Policy)
		counts.AddResults(ended, watched)
		for _, g := range gains {
			t.judge(counts, e.kind, g)
		}
		t.sink(tally.GroupID{Policy: i, Group: e.group}, counts, s.at)
	}
}

func (t *Tracker) judge(counts tally.Engines, kind *source.Source, g gain) {
	p := counts.Columns.Policy
	for i, c := range p.Criteria {
		if !g.role.IsHistogram() || c.Key != keyOfRole[g.role] {
			continue
		}
		s := g.counts.split(c.MaxMS / 1000)
		counts.AddObservations(i, s.pass/g.repeats, s.fail/g.repeats, s.unknown/g.repeats)
		switch {
		case g.exponential && kind.Relayed:
			t.warnSketch()
		case !g.exponential && s.cut != nil && !t.HasSpans:
			t.warnCut(p, c, s.cut)
		}
	}
}
