package incidents

import "slices"

// findFrozen looks for replicas that stood still until a spell, or in it, and then went on and missed. That may be a hang
// which the gauges did not prove, or an idle engine with a stale gauge. A long prompt makes no token for a while either.
func (e *Evidence) findFrozen(calm, spell []*cell) {
	if !e.Traffic.known() || e.Prompts.rose(leastRise) {
		return
	}
	ownRate, cost := e.Traffic.Calm/max(1, e.Engines.Calm), sumOf(spell).cost()
	for r, p := range partsOf(spell) {
		if r.bySpans || p.misses < 1 {
			continue
		}
		var seconds, longest float64
		for _, c := range calm {
			seconds = frozenAfter(seconds, c.replicas[r])
		}
		var spent float64
		for _, c := range spell {
			if seconds == 0 && spent >= mostMisses*cost { // It would come too late to be the cause.
				break
			}
			before := seconds
			if seconds = frozenAfter(seconds, c.replicas[r]); seconds == 0 {
				longest = max(longest, before)
			}
			spent += c.sums.cost()
		}
		if ownRate*longest >= idleRequests {
			e.Frozen, e.FrozenSeconds = append(e.Frozen, r.name), max(e.FrozenSeconds, longest)
		}
	}
	slices.Sort(e.Frozen)
}

// frozenAfter is for how long a replica has been frozen, one cell later.
func frozenAfter(seconds float64, p part) float64 {
	if p.frozenSeconds == 0 {
		return 0
	}
	return seconds + p.frozenSeconds
}
