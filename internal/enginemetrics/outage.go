package enginemetrics

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// noPolicy stands for all the engines of a group, whichever policies take them.
	noPolicy = -1
	// An outage is counted in pieces of this length, so that windows hold their share of it; a long one in maxPieces.
	pieceLength = int64(5 * time.Second)
	maxPieces   = 256
	// maxStretches bounds what waits for a group's slowest engine.
	maxStretches = 1024
)

// stretch is a stretch of scrape time, in Unix nanoseconds.
type stretch struct{ from, to int64 }

// stretches are in order, and neither overlap nor touch.
type stretches []stretch

func (list *stretches) add(s stretch) {
	first := sort.Search(len(*list), func(i int) bool { return (*list)[i].to >= s.from })
	last := first
	for ; last < len(*list) && (*list)[last].from <= s.to; last++ {
		s = stretch{min(s.from, (*list)[last].from), max(s.to, (*list)[last].to)}
	}
	*list = slices.Replace(*list, first, last, s)
}

// takeBefore removes and returns what lies before a time.
func (list *stretches) takeBefore(end int64) (taken stretches) {
	for len(*list) > 0 && (*list)[0].from < end {
		first := &(*list)[0]
		taken = append(taken, stretch{first.from, min(first.to, end)})
		if first.from = end; first.to <= end {
			*list = (*list)[1:]
		}
	}
	return taken
}

// availability gathers when the engines of a group served, and when they did not. Each engine tells in its own
// time, and a stall is known only in hindsight, so a moment is counted once every engine has told of it.
type availability struct {
	served, out  stretches
	countedUntil int64
}

// groupsOf yields the groups whose availability depends on the engine.
func groupsOf(e *engine) iter.Seq[tally.GroupID] {
	return func(yield func(tally.GroupID) bool) {
		if !yield(tally.GroupID{Policy: noPolicy, Group: e.group}) || !e.target.hasCounts {
			return
		}
		for i := range e.policies.All() {
			if !yield(tally.GroupID{Policy: i, Group: e.group}) {
				return
			}
		}
	}
}

// putDown notes that the engine served, or did not, from the last time known until the given one.
func (t *Tracker) putDown(e *engine, until int64, out bool) {
	from := e.health.knownUntil
	e.health.knownUntil = until
	for id := range groupsOf(e) {
		a := t.availability[id]
		if a == nil {
			a = &availability{}
			t.availability[id] = a
		}
		list := &a.served
		if out {
			list = &a.out
		}
		if from := max(from, a.countedUntil); from < until {
			list.add(stretch{from, until})
		}
		if len(*list) > maxStretches {
			t.countTime(id, a, (*list)[maxStretches/2].to)
		}
	}
}

// countOutages counts the time of which every engine that is present has told.
func (t *Tracker) countOutages(present func(*engine) bool) {
	horizons := map[tally.GroupID]int64{}
	for _, e := range t.engines {
		if !present(e) {
			continue
		}
		for id := range groupsOf(e) {
			horizons[id] = min(e.health.knownUntil, cmp.Or(horizons[id], math.MaxInt64))
		}
	}
	for id, a := range t.availability {
		if t.countTime(id, a, cmp.Or(horizons[id], math.MaxInt64)); horizons[id] == 0 {
			delete(t.availability, id)
		}
	}
}

func (t *Tracker) countTime(id tally.GroupID, a *availability, horizon int64) {
	served, seconds := a.served.takeBefore(horizon), 0.0
	a.countedUntil = max(a.countedUntil, horizon)
	for _, s := range served {
		t.countPieces(id, s, false)
	}
	for _, out := range a.out.takeBefore(horizon) {
		for _, s := range append(served, stretch{out.to, out.to}) {
			if gap := (stretch{out.from, min(s.from, out.to)}); gap.from < gap.to {
				seconds += time.Duration(gap.to - gap.from).Seconds()
				t.countPieces(id, gap, true)
			}
			out.from = max(out.from, s.to)
		}
	}
	if id.Policy == noPolicy && t.OnOutage != nil {
		t.OnOutage(id.Group, seconds)
	}
}

func (t *Tracker) countPieces(id tally.GroupID, s stretch, out bool) {
	length := max(pieceLength, (s.to-s.from)/maxPieces)
	for from := s.from; from < s.to && id.Policy != noPolicy; from += length {
		to := min(s.to, from+length)
		counts, seconds := tally.NewEngines(t.policies[id.Policy].Policy), time.Duration(to-from).Seconds()
		if out {
			counts.AddTime(seconds, seconds)
		} else {
			counts.AddTime(seconds, 0)
		}
		t.sink(id, counts, to)
	}
}
