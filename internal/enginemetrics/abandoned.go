package enginemetrics

import "github.com/otelcol-slo/otelcol-slo/internal/source"

// abandonment finds the requests whose clients left. Such a request is in the
// TTFT histogram, and will never be in the e2e one. The only other requests
// like that are still in the engine, so
//
//	TTFT count - e2e count - running - waiting
//
// is a floor on the number abandoned so far. It is only a floor, because
// running and waiting also hold requests that have no first token yet. Each
// rise above its highest earlier value is that many more abandoned.
type abandonment struct {
	mark   float64
	marked bool
	// markedAt is the last scrape whose counts were checked for gaps.
	markedAt int64
	// counted is the sum of the rises, and unexplained the requests that may be missing from it.
	counted, unexplained float64
}

func (a *abandonment) restart() { a.mark, a.marked = 0, true }

// rise returns how many more requests are known to be abandoned, and whether the scrape allows knowing.
func (a *abandonment) rise(e *engine, at int64) (count float64, watched bool) {
	ttft, e2e := e.series[seriesID{role: source.TTFT}], e.series[seriesID{role: source.E2E}]
	if !e.kind.CountsAbandoned || ttft == nil || e2e == nil || ttft.at != at || e2e.at != at {
		return 0, false
	}
	if a.markedAt != at {
		a.markedAt = at
		a.checkMark(ttft, e2e)
	}
	floor := ttft.total - e2e.total
	for _, role := range []source.Role{source.Running, source.Waiting, source.Swapped} {
		held := e.levels[role]
		if role == source.Swapped && held.at == 0 {
			continue // Only old engines swap.
		}
		if held.at != at || !held.known {
			return 0, false
		}
		floor -= held.value
	}
	count = max(0, floor-a.mark)
	a.mark, a.counted = a.mark+count, a.counted+count
	return count, true
}

// unexplainedChange follows the requests that got a first token and no end, while the
// scrapes lack something that would tell whether they were abandoned or still run.
func (a *abandonment) unexplainedChange(e *engine, watched bool) float64 {
	before, ends := a.unexplained, &e.endings
	a.unexplained = 0
	if countsEnds := ends.at[source.E2E] != 0 || ends.at[source.Success] != 0; e.kind.CountsAbandoned && !watched && countsEnds {
		a.unexplained = max(0, ends.sums[source.TTFT]-ends.finished-ends.failed-a.counted)
	}
	return a.unexplained - before
}

// checkMark starts the mark at TTFT count - e2e count: starting it at the floor
// would later count the requests that were merely queued. Deltas reach back to
// the scrape before, and need a new start wherever one may have been lost.
func (a *abandonment) checkMark(ttft, e2e *series) {
	deltas := ttft.last == nil || e2e.last == nil
	switch {
	case !deltas && !a.marked, deltas && ttft.previousAt != e2e.previousAt:
		a.mark = ttft.total - e2e.total
	case deltas && (!a.marked || ttft.afterGap || e2e.afterGap):
		a.mark = ttft.before - e2e.before
	}
	a.marked = true
}
