package engines

import (
	"cmp"
	"math"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/ledger"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/senders"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const (
	// levelLifetime is how long a gauge stands without a new point, as in Prometheus.
	levelLifetime = 5 * time.Minute
	// intervalsKept is enough that a few lost scrapes do not look like a longer interval.
	intervalsKept = 7
)

// target is the engines behind one /metrics endpoint, and their HTTP server.
type target struct {
	engines []*engine
	server  ledger.Server
	overlap ledger.Overlap
	// hasSeries tells that some engine has a counter or a histogram.
	hasSeries bool
}

// engine is one set of an engine's labels. Most engines have one for each data-parallel rank. Some have their gauges under one and their counts under another.
type engine struct {
	reporter
	target *target
	names  senders.Names
	// base and rank make up its name.
	base, rank string
	leg        health.Leg

	ledger ledger.Engine
	held   ledger.Held
	health health.Engine
	// last is its latest scrape, less the gains.
	last      scrape.Delta
	intervals []int64
	// interval is the usual time between its scrapes; 0 before the second.
	interval int64
	// hasLoad and hasCounts tell what it has shown in this life.
	hasLoad, hasCounts bool
	// deathNoted tells that the requests which it held are on their way to be counted as killed.
	deathNoted bool
}

func (t *Tracker) engineOf(id scrape.ID) *engine {
	if e := t.engines[id]; e != nil {
		return e
	}
	g := t.targets[id.Resource]
	if g == nil {
		g = &target{}
		t.targets[id.Resource] = g
	}
	e := &engine{target: g}
	t.engines[id] = e
	g.engines = append(g.engines, e)
	return e
}

func (e *engine) describe(resource, labels pcommon.Map) {
	e.names = senders.NamesOf(resource)
	e.base = cmp.Or(cmp.Or(e.names[:]...), e.base, "unnamed")
	for _, key := range []string{"engine", "dp_rank"} {
		if rank, found := labels.Get(key); found {
			e.rank = selector.Clean(rank.AsString())
		}
	}
}

// name has the rank only where the server has several.
func (e *engine) name() string {
	if e.rank != "" && slices.ContainsFunc(e.target.engines, func(other *engine) bool { return other.rank != "" && other.rank != e.rank }) {
		return e.base + "/" + e.rank
	}
	return e.base
}

// isEngine tells an engine from another set of labels of the same one.
func (e *engine) isEngine() bool {
	return e.hasLoad || (e.hasCounts && !slices.ContainsFunc(e.target.engines, func(other *engine) bool { return other.hasLoad }))
}

// isFollowed tells that it has a health, and has not been removed.
func (e *engine) isFollowed() bool { return e.health.At != 0 && !e.health.Gone && e.isEngine() }

// silenceLimit is how long its scrapes may stay away before it is silent.
func (e *engine) silenceLimit() time.Duration {
	const least = 45 * time.Second
	if e.interval == 0 {
		return levelLifetime
	}
	return min(levelLifetime, max(least, 5*time.Duration(e.interval)/2))
}

// noteInterval takes a low one of the latest intervals for the usual one, since lost scrapes lengthen some.
func (e *engine) noteInterval(d *scrape.Delta) {
	if d.From != 0 && d.At > d.From {
		e.intervals = append(e.intervals[max(0, len(e.intervals)-intervalsKept+1):], d.At-d.From)
		e.interval = slices.Sorted(slices.Values(e.intervals))[len(e.intervals)/3]
	}
}

// silence is how long nothing has come of an engine. A scrape that is not yet counted has come too.
func (t *Tracker) silence(e *engine, now time.Time) time.Duration {
	return min(now.Sub(e.seen), now.Sub(t.scrapes.Heard(e.ID)))
}

func (t *Tracker) isPresent(e *engine, now time.Time) bool {
	return e.isFollowed() && t.silence(e, now) <= e.silenceLimit()
}

// stallAfter is never less than the tightest TTFT limit, since a prefill may take that long, nor than its gauges may lag.
func (t *Tracker) stallAfter(e *engine) time.Duration {
	tightest := math.Inf(1)
	for i := range e.policies.All() {
		tightest = min(tightest, t.limits[i][policy.ServerTTFT])
	}
	if math.IsInf(tightest, 1) {
		tightest = 0
	}
	return max(t.cfg.StallAfter, e.Source.RunningLingers, time.Duration(tightest*float64(time.Second)))
}

// worksWithoutTokens tells that the KV cache shows work that the counters do not: a long prefill, or any work where tokens count only at the finish.
func (e *engine) worksWithoutTokens(d *scrape.Delta) bool {
	now, before := d.Levels[source.KVUsage], e.last.Levels[source.KVUsage]
	switch {
	case !now.Known || !before.Known:
		return false
	case d.Source.TokensAtFinish:
		return now.Value != before.Value
	default: // A request that waits for a KV transfer takes its room too, but does not run.
		return now.Value > before.Value && d.Level(source.Running) > 0
	}
}
