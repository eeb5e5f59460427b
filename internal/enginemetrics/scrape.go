package enginemetrics

import (
	"cmp"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const (
	// maxPending is how many of an engine's scrapes can be open at once, and so how far out of order they may come.
	maxPending = 8
	// partsPatience is how long a histogram waits for a missing part.
	partsPatience = 30 * time.Second
)

// seriesID is one counter or histogram of an engine. A metric and its alias share one.
type seriesID struct {
	role    source.Role
	variant uint64
}

// aliasID tells a metric from its alias, which was created at another moment.
type aliasID struct {
	seriesID
	rank int
}

// scrape gathers the points that one engine gave at one time, from however many batches.
type scrape struct {
	at      int64
	touched time.Time
	weight  int
	points  int64
	samples map[seriesID]*sample
	created map[aliasID]float64
	gauges  [source.NumRoles]gaugeSample
}

type sample struct {
	whole              histogram
	parts              *parts
	points             int64
	start              int64
	rank               int
	repeats            float64
	delta, exponential bool
	// failure and aborted tell how the requests of a Success or Ended series ended.
	failure, aborted bool
	// anyEnding tells that the series does not say, and has failures too.
	anyEnding bool
}

type gaugeSample struct {
	given, usable bool
	rank          int
	value         float64
}

// pendingAt finds or opens an engine's scrape. It returns nil for one older than what has been counted.
func (t *Tracker) pendingAt(e *engine, at int64) *scrape {
	find := func() (int, bool) {
		return slices.BinarySearchFunc(e.pending, at, func(s *scrape, at int64) int { return cmp.Compare(s.at, at) })
	}
	i, found := find()
	if found {
		return e.pending[i]
	}
	if at >= e.settledAt && len(e.pending) == maxPending {
		t.makeRoom(e)
		i, _ = find()
	}
	if at < e.settledAt {
		return nil
	}
	s := &scrape{at: at, samples: map[seriesID]*sample{}, created: map[aliasID]float64{}}
	e.pending, t.waiting[e.target] = slices.Insert(e.pending, i, s), true
	return s
}

// ready tells whether one of the engine's scrapes is unlikely to get more points.
func (e *engine) ready(s *scrape, now time.Time, quiet time.Duration) bool {
	waited := now.Sub(s.touched)
	for id, sample := range s.samples {
		if sample.parts == nil || sample.whole != nil {
			continue
		}
		expected := 1
		if known := e.series[id]; known != nil {
			expected = known.parts
		}
		if !sample.parts.hasCount || len(sample.parts.buckets) < expected {
			return waited >= partsPatience
		}
	}
	return waited >= quiet
}
