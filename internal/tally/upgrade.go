package tally

import "slices"

// estimateOldOutages gives a cost to the outages in state from a release that kept only their length:
// the rate of the requests that ended while engines served, less the clients that were seen to leave.
func (r restorer) estimateOldOutages(g *group, savedColumns []string) {
	if r.engines == nil || slices.Contains(savedColumns, r.Columns[r.engines.expected()]) {
		return
	}
	var rate float64
	for _, window := range g.byWindow {
		sum := NewEngines(r.engines.Policy)
		for _, bucket := range slices.Concat(window, g.recent) {
			sum.Merge(bucket.Counts)
		}
		if served := sum.FollowedSeconds() - sum.OutageSeconds(); served >= 1 {
			rate = max(rate, sum.Ended()/served)
		}
	}
	for _, bucket := range slices.Concat(slices.Concat(g.byWindow...), g.recent) {
		counts := Engines{*r.engines, bucket.Counts}
		expected := rate * counts.OutageSeconds()
		counts.AddDemand(expected, min(expected, counts.With(Abandoned)))
	}
}
