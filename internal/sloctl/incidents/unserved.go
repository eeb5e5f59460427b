package incidents

import "slices"

// unservedIn estimates the requests that a spell's stops killed or turned away: those that the traffic before would have
// brought, less those that were seen. The ledger's own figure errs high, for a lower bound on attainment, so it only caps this one.
func unservedIn(spell, calm []*cell) float64 {
	all := sumOf(spell)
	most := max(0, all[unserved])
	before := calm
	if stop := firstStop(spell); stop > 0 && busySeconds(spell[:stop]) >= shortestCalm.Seconds() {
		before = spell[:stop]
	}
	if sumOf(before)[arrived] <= 0 {
		return most
	}
	rate := sumOf(before)[arrived] / busySeconds(before)
	var inOutages, inStalls, likePeers float64
	for _, c := range spell {
		unseen, serving := rate*c.seconds()-c.sums[arrived], c.sums[engineSeconds]-c.sums[stalledSeconds]
		switch {
		case !c.sums.stopped():
		case c.sums[outageSeconds] > 0 || serving < c.seconds()/2:
			inOutages += unseen
		default:
			inStalls += unseen
			likePeers += c.sums[arrived] * c.sums[stalledSeconds] / serving
		}
	}
	// Peers that serve show when the traffic fell: a stalled replica was sent no more than each of them.
	return min(most, all[killed]+max(0, inOutages+min(inStalls, likePeers)))
}

// firstStop is -1 if engines served throughout.
func firstStop(spell []*cell) int {
	return slices.IndexFunc(spell, func(c *cell) bool { return c.sums.stopped() })
}

// ownShare is the group's part of what its engines served, and so of what they turned away.
func (s Sources) ownShare() float64 {
	if !s.SharedEngines {
		return 1
	}
	var all float64
	for _, record := range s.Scrapes {
		all += sumOf(record.cells)[judged]
	}
	own := sumOf(s.Spans.cells)[judged]
	return own / max(1, own, all)
}
