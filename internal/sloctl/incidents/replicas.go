package incidents

import (
	"maps"
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/replicas"
)

// comparisons is how many parts a spell is cut into, to compare each replica with its peers at the same times.
const comparisons = 16

// namesOf returns the replicas with such a part, as the scrapes name them unless the spans have more.
func namesOf(cells []*cell, has func(replica, part) bool) []string {
	var byScrapes, bySpans []string
	for r, p := range partsOf(cells) {
		switch {
		case !has(r, p):
		case r.bySpans:
			bySpans = append(bySpans, r.name)
		default:
			byScrapes = append(byScrapes, r.name)
		}
	}
	if len(bySpans) > len(byScrapes) {
		return slices.Sorted(slices.Values(bySpans))
	}
	return slices.Sorted(slices.Values(byScrapes))
}

// findGone returns the replicas that took under half of an even share of a spell's requests, if they are the engines that it lacks.
func (e *Evidence) findGone(calm, spell []*cell) []string {
	during, evenShare := partsOf(spell), sumOf(spell).requests()/e.Engines.Calm
	gone := namesOf(calm, func(r replica, p part) bool { return !r.bySpans && p.requests >= 1 && during[r].requests < evenShare/2 })
	if count := float64(len(gone)); count != e.lostEngines() || 2*count > math.Round(e.Engines.Calm) {
		return nil
	}
	return gone
}

// findSlow returns the few replicas that had most of a spell's misses, and more than chance gives them.
func (e *Evidence) findSlow(spell []*cell) []string {
	all := partsOf(spell)
	start, end := spell[0].start, spell[len(spell)-1].end
	width := max(tick, (end-start)/comparisons)
	counts := map[replica]map[int64]replicas.Count{}
	for r := range all {
		counts[r] = map[int64]replicas.Count{}
	}
	for _, c := range spell {
		for at := c.start; at < c.end; {
			bin := (at - start) / width
			until := min(c.end, start+(bin+1)*width)
			share := float64(until-at) / float64(c.length())
			for r, p := range c.replicas {
				sum := counts[r][bin]
				counts[r][bin] = replicas.Count{Requests: sum.Requests + share*p.requests, Missed: sum.Missed + share*p.misses}
			}
			at = until
		}
	}
	for _, bySpans := range []bool{true, false} {
		peers := slices.DeleteFunc(slices.Collect(maps.Keys(counts)), func(r replica) bool { return r.bySpans != bySpans })
		var cells []map[int64]replicas.Count
		var fleet, own part
		for _, r := range peers {
			cells = append(cells, counts[r])
			fleet = fleet.plus(all[r], 1)
		}
		var slow []string
		for _, position := range replicas.Slow(cells) {
			slow = append(slow, peers[position].name)
			own = own.plus(all[peers[position]], 1)
		}
		if len(slow) > 0 && 2*len(slow) <= len(peers) && own.misses >= mostMisses*fleet.misses {
			others := fleet.plus(own, -1)
			e.MissedShare, e.PeersMissedShare = own.misses/own.requests, max(0, others.misses)/others.requests
			return slices.Sorted(slices.Values(slow))
		}
	}
	return nil
}
