package explain

import (
	"cmp"
	"math"
	"slices"
)

// MeasureLoad gives each request the number of other requests that its engine had.
func (run *Run) MeasureLoad() {
	byEngine := map[uint32][]uint32{}
	for i, r := range run.rows {
		if r.engine != 0 {
			byEngine[r.engine] = append(byEngine[r.engine], uint32(i))
		}
	}
	for _, rows := range byEngine {
		run.measureEngineLoad(rows)
	}
}

func (run *Run) measureEngineLoad(arrivals []uint32) {
	departures := slices.Clone(arrivals)
	slices.SortFunc(arrivals, func(a, b uint32) int { return cmp.Compare(run.rows[a].start, run.rows[b].start) })
	slices.SortFunc(departures, func(a, b uint32) int { return cmp.Compare(run.rows[a].end, run.rows[b].end) })
	// Area is the load summed over time, so a request's mean load is the area's growth over its length.
	var load, area float64
	areaAtStart := map[uint32]float64{}
	now := run.rows[arrivals[0]].start
	advance := func(to int64) {
		area += load * float64(to-now)
		now = to
	}
	for _, leaving := range departures {
		r := &run.rows[leaving]
		for len(arrivals) > 0 && run.rows[arrivals[0]].start < r.end {
			advance(run.rows[arrivals[0]].start)
			// Requests that arrive together get one count, as the order among them may be that of their ends.
			before := wholeLoad(load)
			for ; len(arrivals) > 0 && run.rows[arrivals[0]].start == now; arrivals = arrivals[1:] {
				arriving := &run.rows[arrivals[0]]
				arriving.loadAtArrival = before
				areaAtStart[arrivals[0]] = area
				load += float64(arriving.weight)
			}
		}
		advance(r.end)
		r.loadDuringLife = wholeLoad((area-areaAtStart[leaving])/float64(r.end-r.start) - float64(r.weight))
		delete(areaAtStart, leaving)
		load -= float64(r.weight)
	}
}

func wholeLoad(load float64) uint16 { return uint16(min(max(0, math.Round(load)), math.MaxUint16)) }

// Reading is how many requests a scrape showed an engine to hold.
type Reading struct {
	At   int64
	Load float64
}

// Gauge is one engine's readings, in order. It shows the load of the requests that left no span too.
type Gauge []Reading

// at returns the lesser load of the scrapes on either side of a time, or 0 outside them.
func (g Gauge) at(time int64) float64 {
	next, _ := slices.BinarySearchFunc(g, time, func(r Reading, time int64) int { return cmp.Compare(r.At, time) })
	if next == 0 || next == len(g) {
		return 0
	}
	return min(g[next-1].Load, g[next].Load)
}
