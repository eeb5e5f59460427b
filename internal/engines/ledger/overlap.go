package ledger

import "github.com/otelcol-slo/otelcol-slo/internal/source"

// Overlap is for an engine whose aborts may be among its finished requests too. They count as failed, since each
// has a failed span. With F finished and A aborted, at best F/(F+A) were served, which is what the results say.
// At worst it is (F-A)/F, which is A²/(F+A) of the F fewer. So that many passes become unknown.
type Overlap struct {
	// carried is the doubt that found too few requests in its own scrape. They may finish in the next.
	carried float64
}

// DoubtedShare returns the share of a scrape's observations that cannot count as passes. The aborts may be under other labels than the finishes.
func (o *Overlap) DoubtedShare(entries []*Entry) float64 {
	var finished, aborted, doubt float64
	for _, e := range entries {
		if e.Source.AbortsMayBeFinished {
			finished += e.Gained(source.E2E)
			aborted += e.Gained(source.Aborted)
		}
	}
	if aborted > 0 {
		doubt = aborted * aborted / (finished + aborted)
	}
	all := doubt + o.carried
	o.carried = min(doubt, max(0, all-finished))
	return min(1, all/max(1, finished))
}
