package engines

import (
	"slices"
	"sync"
	"time"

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
	// HasSpans turns off the advice on bucket bounds, since spans give exact figures. Set it between uses.
	HasSpans bool
	// Spans must be given the end times of the engines' spans.
	Spans senders.Log
	// OnLoss, if set, is called for each scrape, whether or not a policy selects its engine. It gets the requests
	// that the scrape shows to be lost, and the change in the number that may have been abandoned unseen.
	OnLoss func(policies selector.PolicySet, lost, unexplained float64)
	// OnStep, if set, gets what each engine adds for each policy. It must not keep the counts.
	OnStep func(tally.GroupID, Step)
	// OnKilled, if set, gets the requests that are counted as killed, with the name of the engine that held them.
	OnKilled func(id tally.GroupID, name string, count float64, at int64)
	// OnLatencies, if set, gets the buckets that a scrape adds for each criterion.
	OnLatencies func(id tally.GroupID, key policy.Key, buckets histogram.Histogram, at int64)
	// OnDoubt, if set, gets each doubt, whether or not a policy selects its engine.
	OnDoubt func(tally.Doubt)
	// OnOutage, if set, gets the seconds in which no engine of a group served, whatever the policies. They may be 0.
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
	t.prefill = config.PrefillSelector(cfg, schema)
	t.labels = schema.NewLabels()
	return t
}

// ReadFiles switches to recorded input, in which every scrape is whole and a recording may end at any time.
func (t *Tracker) ReadFiles() { t.fromFiles, t.scrapes.WholeScrapes = true, true }

// Explain passes each engine's arrivals and work to onWork, for each policy. onWork must not keep the Work.
func (t *Tracker) Explain(onWork func(tally.GroupID, Work)) {
	t.onWork, t.scrapes.Explains = onWork, true
}

// ReadHistory is ReadFiles for a Prometheus server, which has every scrape since the given time.
func (t *Tracker) ReadHistory(since time.Time) {
	t.ReadFiles()
	t.scrapes.WatchedSince(since)
}

// Read takes the engine metrics of a batch, and changes nothing in it.
func (t *Tracker) Read(metrics pmetric.Metrics, now time.Time) { t.scrapes.Read(metrics, now) }

// Settle counts the scrapes that have had no new point for the quiet time, and follows up on engines that went away.
func (t *Tracker) Settle(now time.Time, quiet time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.findUnselected(now)
	t.scrapes.Settle(now, quiet)
	for _, tg := range t.targets {
		if !slices.ContainsFunc(tg.engines, func(e *engine) bool { return t.isPresent(e, now) }) {
			t.countUnconfirmed(tg)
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
		if expired(&e.reporter) {
			t.forgetGroupsOf(e)
			t.forget(e)
		}
	}
}

func (t *Tracker) forget(e *engine) {
	delete(t.engines, e.ID)
	e.target.engines = slices.DeleteFunc(e.target.engines, func(other *engine) bool { return other == e })
	if len(e.target.engines) == 0 {
		delete(t.targets, e.Resource)
	}
}

// ForgetRemoved drops the servers that were removed long ago, so that a history's pods do not pile up.
// One that is only silent stays, since its counters will cover the time between.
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

// Drain is for the end of the input. It counts every scrape, and whatever waits for a next one.
func (t *Tracker) Drain(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scrapes.SettleAll()
	for _, tg := range t.targets {
		t.countUnconfirmed(tg)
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
