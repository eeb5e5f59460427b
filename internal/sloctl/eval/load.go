package eval

import (
	"cmp"
	"math"
	"slices"
)

// measureLoad gives each row the number of other requests that its engine had.
func (h *history) measureLoad() {
	byEngine := map[uint32][]uint32{}
	for i, r := range h.rows {
		if r.engine != 0 {
			byEngine[r.engine] = append(byEngine[r.engine], uint32(i))
		}
	}
	for _, rows := range byEngine {
		h.measureEngineLoad(rows)
	}
}

func (h *history) measureEngineLoad(arrivals []uint32) {
	departures := slices.Clone(arrivals)
	slices.SortFunc(arrivals, func(a, b uint32) int { return cmp.Compare(h.rows[a].start, h.rows[b].start) })
	slices.SortFunc(departures, func(a, b uint32) int { return cmp.Compare(h.rows[a].end, h.rows[b].end) })
	// Area is the load summed over time, so a request's mean load is the area's growth over its length.
	var load, area float64
	areaAtStart := map[uint32]float64{}
	now := h.rows[arrivals[0]].start
	advance := func(to int64) {
		area += load * float64(to-now)
		now = to
	}
	for _, leaving := range departures {
		r := &h.rows[leaving]
		for len(arrivals) > 0 && h.rows[arrivals[0]].start < r.end {
			advance(h.rows[arrivals[0]].start)
			// Requests that arrive together get one count, as the order among them may be that of their ends.
			before := wholeLoad(load)
			for ; len(arrivals) > 0 && h.rows[arrivals[0]].start == now; arrivals = arrivals[1:] {
				arriving := &h.rows[arrivals[0]]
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

// loadGauge is the scrapes that showed how many requests an engine had, in order.
type loadGauge []Moment

// loadGaugeOf is empty unless spans miss some of the load, and the gauges are of a single engine.
func loadGaugeOf(e *Evaluation) loadGauge {
	if e.EngineTimeline == nil || e.EnginesScraped != 1 || e.LostShare() == 0 {
		return nil
	}
	return slices.DeleteFunc(e.EngineTimeline.Moments(), func(m Moment) bool { return m.Samples == 0 })
}

// at returns the lesser load of the scrapes on either side of a time, or 0 outside them.
func (g loadGauge) at(time int64) float64 {
	next, _ := slices.BinarySearchFunc(g, time, func(m Moment, time int64) int { return cmp.Compare(m.Start, time) })
	if next == 0 || next == len(g) {
		return 0
	}
	load := func(m Moment) float64 { return (m.Running + m.Waiting) / m.Samples }
	return min(load(g[next-1]), load(g[next]))
}
