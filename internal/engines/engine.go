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
	// hasSeries is true if some engine has a counter or a histogram.
	hasSeries bool
}

// engine is the series that share one set of an engine's labels. Most servers have one set for each
// data-parallel rank. Some put their gauges under one set and their counts under another.
type engine struct {
	reporter
	target *target
	names  senders.Names
	// base and rank make up its name, as in "pod-a/1".
	base, rank string
	leg        health.Leg

	ledger ledger.Engine
	held   ledger.Held
	health health.Engine
	// last is its latest scrape, without the gains.
	last      scrape.Delta
	intervals []int64
	// interval is the usual time between its scrapes; 0 before the second.
	interval int64
	// hasLoad is true if it has had load gauges since its last restart, and hasCounts if it ever had a TTFT or e2e histogram.
	hasLoad, hasCounts bool
	// deathNoted is true once the requests that it held are in Tracker.deaths, or have been counted as killed.
	deathNoted bool
}

func (t *Tracker) engineOf(id scrape.ID) *engine {
	if e := t.engines[id]; e != nil {
		return e
	}
	tg := t.targets[id.Resource]
	if tg == nil {
		tg = &target{}
		t.targets[id.Resource] = tg
	}
	e := &engine{target: tg}
	t.engines[id] = e
	tg.engines = append(tg.engines, e)
	return e
}

func (e *engine) describe(resource, labels pcommon.Map) {
	e.names = senders.NamesOf(resource)
	e.base = cmp.Or(e.names.Best(), e.base, "unnamed")
	for _, key := range []string{"engine", "dp_rank"} {
		if rank, found := labels.Get(key); found {
			e.rank = selector.Clean(rank.AsString())
		}
	}
}

// name includes the rank only where the server has several.
func (e *engine) name() string {
	hasOtherRank := func(other *engine) bool { return other.rank != "" && other.rank != e.rank }
	if e.rank != "" && slices.ContainsFunc(e.target.engines, hasOtherRank) {
		return e.base + "/" + e.rank
	}
	return e.base
}

// isEngine reports whether this set of labels stands for an engine. Where gauges and counts have
// different labels, the set with the load gauges does.
func (e *engine) isEngine() bool {
	return e.hasLoad || (e.hasCounts && !slices.ContainsFunc(e.target.engines, func(other *engine) bool { return other.hasLoad }))
}

// isFollowed reports whether it is an engine that has been scraped, and has not been removed.
func (e *engine) isFollowed() bool { return e.health.At != 0 && !e.health.Gone && e.isEngine() }

// silenceLimit is how long the engine may go without a scrape and still be present: two and a half intervals, within limits.
func (e *engine) silenceLimit() time.Duration {
	const least = 45 * time.Second
	if e.interval == 0 {
		return levelLifetime
	}
	return min(levelLifetime, max(least, 5*time.Duration(e.interval)/2))
}

// noteInterval estimates the scrape interval by the lower third of the latest ones, since lost scrapes lengthen some.
func (e *engine) noteInterval(d *scrape.Delta) {
	if d.From != 0 && d.At > d.From {
		e.intervals = append(e.intervals[max(0, len(e.intervals)-intervalsKept+1):], d.At-d.From)
		e.interval = slices.Sorted(slices.Values(e.intervals))[len(e.intervals)/3]
	}
}

// silence is the time since the engine's last scrape, whether or not that has been counted yet.
func (t *Tracker) silence(e *engine, now time.Time) time.Duration {
	return min(now.Sub(e.seen), now.Sub(t.scrapes.Heard(e.ID)))
}

func (t *Tracker) isPresent(e *engine, now time.Time) bool {
	return e.isFollowed() && t.silence(e, now) <= e.silenceLimit()
}

// stallAfter is how long the engine may hold requests and make no token. It is stall_after, raised to the
// tightest TTFT limit, since a prefill may take that long, and to the time by which the engine's gauges may lag.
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

// worksWithoutTokens reports whether the KV cache shows work that the token counters do not:
// a long prefill, or any work of an engine that counts tokens only at the finish.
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
