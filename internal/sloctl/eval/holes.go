package eval

import (
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
)

// shortestHole leaves out a few scrapes that were lost.
const shortestHole = int64(2 * time.Minute)

// addHole takes a time of which there is no scrape of any engine.
func (n *scrapes) addHole(hole Period) {
	if n.holes == nil || hole.Dates() > MaxDays {
		return
	}
	for date := dateOf(hole.Start); date <= dateOf(hole.End); date++ {
		n.holes[date] += hole.part(wholeDay(date)).Length()
	}
}

// findHolesInFiles takes the gaps between the scrapes. Files show an outage as such a gap too, and that is no hole.
func (n *scrapes) findHolesInFiles(within Period) {
	if n.holes == nil || !n.areTimed() {
		return
	}
	var outages []Outage
	for _, pieces := range n.outages {
		outages = append(outages, pieces...)
	}
	outages = joinOutages(outages)
	times := slices.Sorted(slices.Values(n.scrapeTimes))
	var pauses []int64
	for i := 1; i < len(times); i++ {
		pauses = append(pauses, times[i]-times[i-1])
	}
	// The scrapes of several engines may come in a bunch, so a pause is compared with the longest of the round before it.
	round := max(1, n.most, n.textServers)
	for i := round; i < len(pauses); i++ {
		if pauses[i] < shortestHole || !scrape.IsGap(pauses[i], slices.Max(pauses[i-round:i])) {
			continue
		}
		gap := within.part(Period{times[i], times[i+1]})
		if !gap.hasOutage(outages) {
			n.addHole(gap)
		}
	}
}
