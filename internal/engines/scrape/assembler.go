package scrape

import (
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const (
	// MaxReporters bounds the engines and gateways that are followed.
	MaxReporters = 10_000
	// MaxBuckets bounds the buckets in memory, of 24 bytes each.
	MaxBuckets = 8_000_000
)

// Listener receives what the assembler finds, under the assembler's lock.
type Listener interface {
	// Describe comes before anything else of an engine or a gateway, and again after a restore.
	Describe(id ID, resource, labels pcommon.Map)
	// Count gets each target's scrapes in order, and returns how many of their points were for no policy.
	Count(*Scrape) (unmatched int64)
}

// Assembler follows targets from scrape to scrape. Read takes the lock; for all else the caller holds it.
type Assembler struct {
	// WholeScrapes is true if no scrape comes in pieces, as in files.
	WholeScrapes bool
	// Explains also reads the metrics that decide no count, and only explain misses.
	Explains bool

	sources  *source.Catalog
	lock     sync.Locker
	listener Listener
	// countingSince is the assembler's start, or the first scrape that it counted if that is earlier.
	countingSince int64
	// started is when the assembler was made, by our clock.
	started int64

	reporters map[ID]*reporter
	// targets are by resource. Those that are waiting have scrapes to count.
	targets      map[uint64]*target
	waiting      map[*target]bool
	fingerprints map[fingerprint]*reporter
	points       PointCounts
	// buckets is the number in memory, which MaxBuckets bounds.
	buckets int
}

// target is the reporters that share a resource, which for Prometheus is one server's /metrics.
type target struct {
	resource  uint64
	reporters []*reporter
	// server holds the series that belong to no one engine; nil until there are any.
	server *reporter
	clock  clock
	// pending are the scrapes not yet counted, in order. countedAt is the time of the last that was.
	pending   []*pendingScrape
	countedAt int64
	scrapes   int
}

// NewAssembler returns one that knows no target.
func NewAssembler(sources *source.Catalog, lock sync.Locker, listener Listener, now time.Time) *Assembler {
	return &Assembler{
		sources: sources, lock: lock, listener: listener, countingSince: now.UnixNano(), started: now.UnixNano(),
		reporters: map[ID]*reporter{}, targets: map[uint64]*target{}, waiting: map[*target]bool{}, fingerprints: map[fingerprint]*reporter{},
	}
}

func (a *Assembler) addReporter(id ID) *reporter {
	tg := a.targets[id.Resource]
	if tg == nil {
		tg = &target{resource: id.Resource}
		a.targets[id.Resource] = tg
	}
	r := &reporter{ID: id, target: tg, series: map[seriesID]*series{}}
	a.reporters[id] = r
	tg.reporters = append(tg.reporters, r)
	return r
}

func (tg *target) serverOf(kind *source.Source) *reporter {
	if tg.server == nil {
		tg.server = &reporter{ID: ID{Source: kind, Resource: tg.resource}, target: tg, series: map[seriesID]*series{}}
	}
	return tg.server
}

// WatchedSince declares that no scrape after that time has been missed, so that a series born since is counted from zero.
func (a *Assembler) WatchedSince(at time.Time) { a.countingSince = at.UnixNano() }

// Heard returns when the last point of an engine or a gateway came.
func (a *Assembler) Heard(id ID) time.Time { return a.reporters[id].heard }

// Forget drops what is known of an engine or a gateway. It refuses while the target has a scrape to count.
func (a *Assembler) Forget(id ID) bool {
	r := a.reporters[id]
	tg := r.target
	if slices.ContainsFunc(tg.pending, func(p *pendingScrape) bool { return p.find(r) != nil }) {
		return false
	}
	a.buckets -= r.keptBuckets()
	a.dropFingerprints(r)
	delete(a.reporters, id)
	tg.reporters = slices.DeleteFunc(tg.reporters, func(other *reporter) bool { return other == r })
	if len(tg.reporters) > 0 {
		return true
	}
	for len(tg.pending) > 0 {
		a.skipOldest(tg)
	}
	if tg.server != nil {
		a.buckets -= tg.server.keptBuckets()
	}
	delete(a.targets, id.Resource)
	delete(a.waiting, tg)
	return true
}

// TakePointCounts returns the points since the last call. One that waits for the rest of its scrape comes later.
func (a *Assembler) TakePointCounts() PointCounts {
	counts := a.points
	a.points = PointCounts{}
	return counts
}

// leaveOut records why some of a draft's points are not used.
func (a *Assembler) leaveOut(d *draft, points int64, why PointResult) {
	a.points[why] += points
	d.points -= points
}
