// Package enginemetrics turns the histograms, counters and gauges of engines into
// counts for each policy. It never gives a count that the engine did not.
package enginemetrics

import (
	"slices"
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

// The criteria that each latency serves, from an engine and from a gateway.
var (
	serverKeys = map[source.Role]policy.Key{
		source.TTFT: policy.ServerTTFT, source.E2E: policy.ServerE2E, source.Queue: policy.ServerQueue,
		source.TPOT: policy.ServerTPOT, source.ITL: policy.ServerITL,
	}
	clientKeys = map[source.Role]policy.Key{source.TTFT: policy.ClientTTFT, source.E2E: policy.ClientE2E, source.TPOT: policy.ClientTPOT}
)

func keyOf(kind *source.Source, role source.Role) (key policy.Key, found bool) {
	if key, found = serverKeys[role]; kind.Gateway {
		key, found = clientKeys[role]
	}
	return key, found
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
	// The policies that take engines' metrics, and those that take gateways'.
	ofEngines, ofGateways selector.PolicySet
	// byGateway has the policies that each kind of gateway has counted for.
	byGateway  map[*source.Source]selector.PolicySet
	sink       Sink
	stallAfter time.Duration
	// since is when counting began, in Unix nanoseconds.
	since  int64
	logger *zap.Logger

	mu      sync.Mutex
	labels  *selector.Labels
	engines map[engineID]*engine
	// targets are by resource. Those that are waiting have scrapes to count.
	targets      map[uint64]*target
	waiting      map[*target]bool
	availability map[tally.GroupID]*availability
	// doubts outlast the targets that they are about.
	doubts       map[string]selector.PolicySet
	fingerprints map[fingerprint]*engine
	points       PointCounts
	held         int
	warned       map[warning]bool
}

// NewTracker returns a tracker that knows no engine.
func NewTracker(cfg *config.Config, policies []config.CompiledPolicy, sink Sink, logger *zap.Logger) *Tracker {
	t := &Tracker{
		sources: config.Catalog(cfg), policies: policies, sink: sink, stallAfter: cfg.StallAfter, since: time.Now().UnixNano(), logger: logger,
		engines: map[engineID]*engine{}, targets: map[uint64]*target{}, waiting: map[*target]bool{},
		availability: map[tally.GroupID]*availability{}, warned: map[warning]bool{}, doubts: map[string]selector.PolicySet{},
		fingerprints: map[fingerprint]*engine{}, byGateway: map[*source.Source]selector.PolicySet{},
	}
	for i, cp := range policies {
		if cp.TakesEngines() {
			t.ofEngines |= selector.Only(i)
		}
		if cp.TakesGateways() {
			t.ofGateways |= selector.Only(i)
		}
	}
	schema := t.sources.NewSchema(cfg.Dimensions)
	t.selector = config.Selector(policies, schema)
	t.labels = schema.NewLabels()
	return t
}

// choose finds an engine's policies and group.
func (t *Tracker) choose(e *engine, resource, attributes pcommon.Map) {
	t.labels.SetResource(resource)
	for key, value := range attributes.All() {
		if e.kind.Labels.NamesEngine(key) {
			t.labels.Offer(key, value)
		}
	}
	if model, found := attributes.Get(e.kind.Labels.Model); found {
		t.labels.Offer(source.ResponseModel, model)
	}
	eligible := t.ofEngines
	if e.kind.Gateway {
		eligible = t.ofGateways
	}
	e.policies, e.group, e.wanted = t.selector.Select(t.labels)&eligible, selector.Group(t.labels.AppendGroup(nil)), t.labels.Found()
}

func (t *Tracker) enrol(id engineID) *engine {
	g := t.targets[id.resource]
	if g == nil {
		g = &target{}
		t.targets[id.resource] = g
	}
	e := newEngine(id, g)
	t.engines[id], g.engines = e, append(g.engines, e)
	return e
}

// Settle counts the scrapes that have had no new point for the quiet time, and forgets engines that went away.
func (t *Tracker) Settle(now time.Time, quiet time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for g := range t.waiting {
		t.settle(g, func(e *engine, s *scrape) bool { return e.ready(s, now, quiet) })
	}
	for resource, g := range t.targets {
		t.release(g, func(e *engine) bool { return e.isOverdue(now) })
		t.forgetSilent(resource, g, now)
	}
	t.countOutages(func(e *engine) bool { return e.isPresent(now) })
}

// isOverdue tells that the scrape which would confirm the last one should have come by now.
func (e *engine) isOverdue(now time.Time) bool {
	patience := 10 * time.Second
	if e.scrapes > 2 {
		patience = min(max(patience, 2*e.interval()), 2*time.Minute)
	}
	return len(e.pending) == 0 && now.Sub(e.lastSeen) > patience
}

func (t *Tracker) forgetSilent(resource uint64, g *target, now time.Time) {
	silent := func(e *engine) bool { return len(e.pending) == 0 && now.Sub(e.lastSeen) > expiry }
	if !slices.ContainsFunc(g.engines, silent) {
		return
	}
	g.noteDoubts(t.doubts)
	g.engines = slices.DeleteFunc(g.engines, func(e *engine) bool {
		if silent(e) {
			t.held -= e.weight()
			t.dropFingerprints(e)
			delete(t.engines, e.engineID)
		}
		return silent(e)
	})
	if len(g.engines) > 0 {
		return
	}
	if g.server != nil {
		t.settle(g, everyScrape)
		t.held -= g.server.weight()
	}
	delete(t.targets, resource)
}

func everyScrape(*engine, *scrape) bool { return true }

// CountPending counts every scrape, whole or not. It costs nothing for a target that has none.
func (t *Tracker) CountPending() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for g := range t.waiting {
		t.settle(g, everyScrape)
	}
}

// Drain also counts what waits for a next scrape, as there will be none.
func (t *Tracker) Drain() {
	t.CountPending()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, g := range t.targets {
		t.release(g, func(*engine) bool { return true })
	}
	for _, e := range t.engines {
		if e.health.state == tally.Serving && e.health.at != 0 {
			t.putDown(e, e.health.at, false)
		}
	}
	t.countOutages(func(*engine) bool { return false })
}
