package engines

import (
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/ledger"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/senders"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// expiry is how long a silent engine is remembered.
const expiry = 15 * time.Minute

// Sink takes what one scrape adds to one policy's group. The time is the scrape's, in Unix nanoseconds.
type Sink func(id tally.GroupID, counts tally.Engines, at int64)

// Tracker follows engines from scrape to scrape. It is safe for concurrent use.
type Tracker struct {
	// HasSpans spares the advice on bucket bounds, where spans give exact figures anyway. Set it between uses.
	HasSpans bool
	// Spans is to be told of the engines' spans.
	Spans senders.Log
	// OnLoss, if set, is told of each scrape, whether or not a policy takes its engine: how many requests
	// it shows to be lost, and by how much it changes the number that may have been abandoned unseen.
	OnLoss func(policies selector.PolicySet, lost, unexplained float64)
	// OnStep, if set, is told what each engine adds for each policy. It must not keep the counts.
	OnStep func(tally.GroupID, Step)
	// OnKilled, if set, is told which engine held the requests that are counted as killed.
	OnKilled func(id tally.GroupID, name string, count float64, at int64)
	// OnLatencies, if set, is told of the buckets that a scrape adds for each criterion.
	OnLatencies func(id tally.GroupID, key policy.Key, buckets histogram.Histogram, at int64)
	// OnDoubt, if set, is told of each doubt, whether or not a policy takes its engine.
	OnDoubt func(tally.Doubt)
	// OnOutage, if set, is told of the seconds in which no engine of a group served, whatever the policies. They may be 0.
	OnOutage func(group selector.Group, seconds float64)

	cfg      *config.Config
	sources  *source.Catalog
	policies []config.CompiledPolicy
	limits   []ledger.Limits
	selector *selector.Selector
	// prefill is nil unless prefill engines are selected.
	prefill *selector.Selector
	// The policies that take engines' metrics, and those that take gateways'.
	ofEngines, ofGateways selector.PolicySet
	sink                  Sink
	logger                *zap.Logger
	fromFiles             bool
	onWork                func(tally.GroupID, Work)

	mu       sync.Mutex
	scrapes  *scrape.Assembler
	labels   *selector.Labels
	targets  map[uint64]*target
	engines  map[scrape.ID]*engine
	gateways map[scrape.ID]*gateway
	// byGateway has the policies that each kind of gateway has counted for.
	byGateway  map[*source.Source]selector.PolicySet
	groups     map[tally.GroupID]*group
	deaths     []death
	unselected unselected
	warned     map[string]bool
}

// NewTracker returns a tracker that knows no engine.
func NewTracker(cfg *config.Config, policies []config.CompiledPolicy, sink Sink, logger *zap.Logger) *Tracker {
	t := &Tracker{
		cfg: cfg, sources: config.Catalog(cfg), policies: policies, sink: sink, logger: logger,
		targets: map[uint64]*target{}, engines: map[scrape.ID]*engine{}, gateways: map[scrape.ID]*gateway{},
		byGateway: map[*source.Source]selector.PolicySet{}, groups: map[tally.GroupID]*group{}, warned: map[string]bool{},
	}
	t.unselected.counts = map[int]map[int64]tally.Engines{}
	t.Spans.MaxEnds = senders.LiveEnds
	t.scrapes = scrape.NewAssembler(t.sources, &t.mu, listener{t}, time.Now())
	for i, cp := range policies {
		t.limits = append(t.limits, ledger.LimitsOf(cp.Policy))
		if cp.TakesEngines() {
			t.ofEngines |= selector.Only(i)
		}
		if cp.TakesGateways() {
			t.ofGateways |= selector.Only(i)
		}
	}
	schema := t.sources.NewSchema(cfg.Dimensions)
	t.selector = config.Selector(policies, schema)
	if len(cfg.Prefill) > 0 {
		t.prefill = selector.New([]selector.Match{cfg.Prefill}, schema)
	}
	t.labels = schema.NewLabels()
	return t
}

// ReadFiles tells that from now on every scrape is whole, and that a recording may end at any time.
func (t *Tracker) ReadFiles() { t.fromFiles, t.scrapes.WholeScrapes = true, true }

// Explain has onWork told what each engine is sent and does, for each policy. It must not keep the work.
func (t *Tracker) Explain(onWork func(tally.GroupID, Work)) {
	t.onWork, t.scrapes.Explains = onWork, true
}

// ReadHistory is ReadFiles for a server that gives all that was scraped after a time.
func (t *Tracker) ReadHistory(since time.Time) {
	t.ReadFiles()
	t.scrapes.WatchedSince(since)
}

// Read takes the engine metrics of a batch, and changes nothing in it.
func (t *Tracker) Read(metrics pmetric.Metrics, now time.Time) { t.scrapes.Read(metrics, now) }

// reporter is what an engine and a gateway have in common.
type reporter struct {
	scrape.ID
	policies selector.PolicySet
	group    selector.Group
	// attributes has the attributes that chose its policies and group.
	attributes map[string]string
	// seen is when its target last told of it, by our clock.
	seen time.Time
}

// listener keeps the assembler's calls out of the tracker's own methods.
type listener struct{ *Tracker }

func (t listener) Describe(id scrape.ID, resource, labels pcommon.Map) {
	t.labels.SetResource(resource)
	for key, value := range labels.All() {
		if id.Source.Labels.NamesEngine(key) {
			t.labels.Offer(key, value)
		}
	}
	if model, found := labels.Get(id.Source.Labels.Model); found {
		t.labels.Offer(source.ResponseModel, model)
	}
	r := reporter{ID: id, policies: t.selector.Select(t.labels), group: selector.Group(t.labels.AppendGroup(nil)), attributes: t.labels.Found()}
	if id.Source.Gateway {
		r.policies &= t.ofGateways
		t.gatewayOf(id).reporter = r
		return
	}
	r.policies &= t.ofEngines
	e := t.engineOf(id)
	r.seen = e.seen
	e.reporter, e.leg = r, health.WholeOrDecode
	if t.prefill != nil && t.prefill.Select(t.labels) != 0 {
		e.leg = health.Prefill
	}
	e.describe(resource, labels)
}

// Settle counts the scrapes that have had no new point for the quiet time, and follows up on engines that went away.
func (t *Tracker) Settle(now time.Time, quiet time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.findUnselected(now)
	t.scrapes.Settle(now, quiet)
	for _, g := range t.targets {
		if !slices.ContainsFunc(g.engines, func(e *engine) bool { return t.isPresent(e, now) }) {
			t.countUnconfirmed(g)
		}
	}
	t.countOutages(now, quiet)
	t.countKilled(now, false)
	if !t.fromFiles {
		t.forgetSilent(now)
	}
}

func (t *Tracker) forgetSilent(now time.Time) {
	t.Spans.Forget(now.Add(-expiry))
	expired := func(r *reporter) bool { return !r.seen.IsZero() && now.Sub(r.seen) > expiry && t.scrapes.Forget(r.ID) }
	for id, g := range t.gateways {
		if expired(&g.reporter) {
			delete(t.gateways, id)
		}
	}
	for _, e := range t.engines {
		if !expired(&e.reporter) {
			continue
		}
		t.forgetGroupsOf(e)
		t.forget(e)
	}
}

func (t *Tracker) forget(e *engine) {
	delete(t.engines, e.ID)
	if e.target.engines = slices.DeleteFunc(e.target.engines, func(other *engine) bool { return other == e }); len(e.target.engines) == 0 {
		delete(t.targets, e.Resource)
	}
}

// ForgetRemoved lets go of the servers that have long been gone, so that a history's pods do not pile up.
// One that is only silent stays, since its counters will tell of the time between.
func (t *Tracker) ForgetRemoved(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	const longGone = 24 * time.Hour
	for _, e := range t.engines {
		isFollowed := slices.ContainsFunc(e.target.engines, (*engine).isFollowed)
		if !isFollowed && now.Sub(e.seen) > longGone && t.scrapes.Forget(e.ID) {
			t.forget(e)
		}
	}
}

// CountPending counts every scrape, whole or not. It costs nothing for a target that has none.
func (t *Tracker) CountPending() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scrapes.SettleAll()
}

// Drain also counts what waits for a next scrape, as there will be none after now.
func (t *Tracker) Drain(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scrapes.SettleAll()
	for _, g := range t.targets {
		t.countUnconfirmed(g)
	}
	for _, e := range t.engines {
		if t.isPresent(e, now) && e.health.State == tally.Serving { // It is too soon to call it stalled.
			t.addSpell(e, health.Spell{From: e.health.KnownUntil, To: e.health.AnsweredAt, Served: true})
			e.health.KnownUntil = max(e.health.KnownUntil, e.health.AnsweredAt)
		}
	}
	t.countOutages(now, 0)
	for _, g := range t.groups {
		g.CountUntil(g.LastServed())
		g.CloseOutages(g.LastServed())
	}
	t.countKilled(now, true)
}

// Pause is Drain for a tracker that will be saved. What waits for a next scrape goes on waiting.
func (t *Tracker) Pause(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scrapes.SettleWhole()
	t.countOutages(now, 0)
	t.countKilled(now, true)
}

// TakePointCounts returns the points since the last call. One that waits for the rest of its scrape comes later.
func (t *Tracker) TakePointCounts() scrape.PointCounts {
	t.mu.Lock()
	defer t.mu.Unlock()
	counts := t.scrapes.TakePointCounts()
	if counts[scrape.OverLimit] > 0 {
		t.warnFull()
	}
	return counts
}
