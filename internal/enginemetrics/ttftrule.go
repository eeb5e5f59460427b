package enginemetrics

import "github.com/otelcol-slo/otelcol-slo/internal/source"

// ttftRule finds the requests whose clients left, where there are no HTTP counters. Such a request
// is in the TTFT histogram, and will never be in the e2e one. The only other requests
// like that are still in the engine, so
//
//	TTFT count - e2e count - running - waiting
//
// is a floor on the number abandoned so far. It is only a floor, because
// running and waiting also hold requests that have no first token yet. A front end that
// records its requests late raises it for a moment, so a rise waits for the next scrape.
type ttftRule struct {
	floor highWater
	// watching tells that the last scrape had all four inputs.
	marked, watching bool
	// markedAt is the last scrape whose counts were checked for gaps.
	markedAt int64
	// unexplained is the requests that may be missing from the rises.
	unexplained float64
}

// restart returns the rise that was waiting.
func (a *ttftRule) restart() float64 {
	held := a.floor.release()
	a.floor.startAt(0)
	a.marked = true
	return held
}

// rise returns how many more requests are known to be abandoned, and whether the scrape allows knowing.
func (a *ttftRule) rise(e *engine, at int64) (count float64, watched bool) {
	ttft, e2e := e.series[seriesID{role: source.TTFT}], e.series[seriesID{role: source.E2E}]
	if !e.kind.CountsAbandoned || ttft == nil || e2e == nil || ttft.at != at || e2e.at != at {
		return 0, false
	}
	if a.markedAt != at {
		a.markedAt = at
		count = a.checkMark(ttft, e2e)
	}
	floor := ttft.total - e2e.total
	for _, role := range []source.Role{source.Running, source.Waiting, source.Swapped} {
		held := e.levels[role]
		if role == source.Swapped && held.at == 0 {
			continue // Only old engines swap.
		}
		if held.at != at || !held.known {
			return count, false
		}
		floor -= held.value
	}
	return count + a.floor.observe(floor, at), true
}

// unexplainedChange follows the requests that got a first token and no end, while the
// scrapes lack something that would tell whether they were abandoned or still run.
func (a *ttftRule) unexplainedChange(e *engine, watched bool) float64 {
	before, ends := a.unexplained, &e.endings
	a.unexplained = 0
	if countsEnds := ends.at[source.E2E] != 0 || ends.at[source.Success] != 0; e.kind.CountsAbandoned && !watched && countsEnds {
		a.unexplained = max(0, ends.sums[source.TTFT]-ends.handedOut()-a.floor.risen-a.floor.waiting())
	}
	return a.unexplained - before
}

// checkMark starts the mark at TTFT count - e2e count: starting it at the floor
// would later count the requests that were merely queued. Deltas reach back to
// the scrape before, and need a new start wherever one may have been lost.
// It returns the rise that was waiting, if there is a new start.
func (a *ttftRule) checkMark(ttft, e2e *series) (held float64) {
	deltas := ttft.last == nil || e2e.last == nil
	switch {
	case !deltas && !a.marked, deltas && ttft.previousAt != e2e.previousAt:
		held = a.floor.release()
		a.floor.startAt(ttft.total - e2e.total)
	case deltas && (!a.marked || ttft.afterGap || e2e.afterGap):
		held = a.floor.release()
		a.floor.startAt(ttft.before - e2e.before)
	}
	a.marked = true
	return held
}
