package ledger

import "github.com/otelcol-slo/otelcol-slo/internal/source"

// Overlap is for an engine whose aborts may also be among its finished requests. Aborts count as failed,
// since each has a failed span. With F finished and A aborted, the share that was served is
//
//	F/(F+A)  at best, if no abort is among the finished, which is what the results say;
//	(F-A)/F  at worst, if all are.
//
// The difference is A²/(F+A) requests out of F, so that many passes become unknown.
type Overlap struct {
	// carried is the doubted requests that outnumbered the finishes of their own scrape. They may finish in the next.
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
