package tally

import (
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// idleWithoutWindows is how long a group lasts when no window sets that.
const idleWithoutWindows = time.Hour

// Layout describes what one policy counts.
type Layout struct {
	// ID changes whenever saved counts would no longer mean the same.
	ID string
	// Selection changes whenever other requests would be counted, or be judged otherwise.
	Selection string
	// Columns name the counts. Saved state goes by these names, so they never change.
	Columns []string
	// Windowed is how many of the first columns are also kept by event time.
	Windowed int
	Windows  []time.Duration
	// engines is nil unless the counts are from engine metrics.
	engines *EngineColumns
}

// policyCounts holds the groups of one policy.
type policyCounts struct {
	Layout
	groups  map[selector.Group]*group
	windows []window
	// fine is the width of the recent buckets, and longest the longest window, in nanoseconds like lateness.
	fine     int64
	lateness int64
	longest  int64
	// revision is the last one given out. A group that returns must not repeat one of its earlier life.
	revision uint64
}

type group struct {
	totals []float64
	recent buckets
	// revision rises with every addition.
	revision        uint64
	start, lastSeen int64
	// exemplars are those that snapshots show, and nextExemplars take their place at the next sweep.
	exemplars, nextExemplars []Exemplar
	misses                   []Miss
	oldestMiss               int
	byWindow                 []buckets
}

func newPolicyCounts(layout Layout, lateness time.Duration, now int64) *policyCounts {
	pc := &policyCounts{
		Layout: layout, groups: map[selector.Group]*group{},
		fine: fineWidth(layout.Windows, lateness), lateness: int64(lateness), longest: int64(idleWithoutWindows),
	}
	for _, length := range layout.Windows {
		pc.windows = append(pc.windows, window{length: length, width: floor(int64(length/bucketsPerWindow), pc.fine), since: now})
	}
	if len(layout.Windows) > 0 {
		pc.longest = int64(slices.Max(layout.Windows))
	}
	return pc
}

func (pc *policyCounts) newGroup(key selector.Group, now int64) *group {
	g := &group{start: now, lastSeen: now, totals: make([]float64, len(pc.Columns)), byWindow: make([]buckets, len(pc.windows))}
	pc.groups[key] = g
	pc.revise(g)
	return g
}

func (pc *policyCounts) revise(g *group) {
	pc.revision++
	g.revision = pc.revision
}

// touch records that a group got a count.
func (pc *policyCounts) touch(g *group, now int64) {
	g.lastSeen = now
	pc.revise(g)
}

func (pc *policyCounts) overflow(now int64) *group {
	if g := pc.groups[selector.Overflow]; g != nil {
		return g
	}
	return pc.newGroup(selector.Overflow, now)
}

// end is where the policy's windows end.
func (pc *policyCounts) end(now int64) int64 { return floor(now-pc.lateness, pc.fine) }

// countsAt touches a group, and returns the windowed counts that an event belongs to; nil if it is too old for every window.
func (pc *policyCounts) countsAt(g *group, event, now int64) []float64 {
	pc.touch(g, now)
	if len(pc.windows) == 0 || event < now-pc.lateness-2*pc.longest {
		return nil
	}
	if len(g.recent) > maxUnfolded && g.recent[maxUnfolded].Start < now-pc.lateness-pc.fine {
		pc.fold(g, pc.end(now))
	}
	return g.recent.at(event-event%pc.fine, event, pc.Windowed)
}

// maxUnfolded bounds the fine buckets that have passed the end, however long the flush interval.
const maxUnfolded = 32

// fold moves the fine buckets before end into the windows, and drops what has left them.
func (pc *policyCounts) fold(g *group, end int64) {
	passed := g.recent.before(end)
	for i, w := range pc.windows {
		start, b := w.start(end), &g.byWindow[i]
		*b = slices.Delete(*b, 0, b.before(start))
		for _, bucket := range g.recent[:passed] {
			if bucket.Start >= start {
				b.merge(bucket, w.width)
			}
		}
	}
	g.recent = slices.Delete(g.recent, 0, passed)
}

func (g *group) windowsAreEmpty() bool {
	return len(g.recent) == 0 && !slices.ContainsFunc(g.byWindow, func(b buckets) bool { return len(b) > 0 })
}
