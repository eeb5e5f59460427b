package enginemetrics

import (
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// overlap is for an engine whose aborts may be among its finished requests too. They count as failed, since each
// has a failed span. With F finished and A aborted, at best F/(F+A) were served, which is what the results say.
// At worst it is (F-A)/F, which is A²/(F+A) of the F fewer. So that many passes become unknown.
type overlap struct {
	// held is a scrape's gains. They wait for the rest of its page, where the aborts may have other labels.
	held []gain
	// unplaced is the doubt that found too few requests in its own scrape. They may finish in the next.
	unplaced float64
}

// holdBack returns the gains that can be judged at once.
func (o *overlap) holdBack(kind *source.Source, gains []gain) []gain {
	if !kind.AbortsMayBeFinished {
		return gains
	}
	o.held = gains
	return nil
}

// judgeBesideAborts judges what the engines of one page have held back.
func (t *Tracker) judgeBesideAborts(at int64, moved []*engine) {
	holding := slices.DeleteFunc(slices.Clone(moved), func(e *engine) bool { return e.endings.overlap.held == nil })
	if len(holding) == 0 {
		return
	}
	share := doubtedShare(holding)
	for _, e := range holding {
		t.count(e, at, func(_ int, counts tally.Engines) {
			for _, g := range e.endings.overlap.held {
				t.judge(counts, e.kind, g)
			}
			doubtPasses(counts, share)
		})
		e.endings.overlap.held = nil
	}
}

// doubtedShare returns the share of each histogram's new observations that cannot count as passes.
func doubtedShare(engines []*engine) float64 {
	var sums [source.NumRoles]float64
	var carried, doubt float64
	for _, e := range engines {
		o := &e.endings.overlap
		for _, g := range o.held {
			sums[g.role] += g.counts.total()
		}
		carried, o.unplaced = carried+o.unplaced, 0
	}
	finished, aborted := sums[source.E2E], sums[source.Aborted]
	if aborted > 0 {
		doubt = aborted * aborted / (finished + aborted)
	}
	engines[0].endings.overlap.unplaced = min(doubt, max(0, doubt+carried-finished))
	return min(1, (doubt+carried)/max(1, finished))
}

func doubtPasses(counts tally.Engines, share float64) {
	for i, c := range counts.Columns.Policy.Criteria {
		if c.Key == policy.ServerITL {
			continue // It counts gaps, not requests.
		}
		pass := counts.Observations(i, judge.Pass)
		doubted := min(pass, share*(pass+counts.Observations(i, judge.Fail)+counts.Observations(i, judge.CriterionUnknown)))
		counts.AddObservations(i, -doubted, 0, doubted)
	}
}
