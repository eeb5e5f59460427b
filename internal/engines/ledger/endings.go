package ledger

import (
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Results counts requests by how they ended.
type Results = [tally.NumResults]float64

// Endings works out how the requests of an engine or a gateway ended. Several metrics count the same
// requests, and any may be missing or late, so it sums each, goes by the highest sum, and counts each request once.
type Endings struct {
	sums, failures [source.NumRoles]float64
	// aborts is the part of the sums whose reason is a client that left.
	aborts float64
	// hasSuccess is true once the Success counter has been seen. It does not include the beforeSuccess requests that had ended by then.
	hasSuccess    bool
	beforeSuccess float64
	counted       Results
}

var endingRoles = []source.Role{source.E2E, source.Ended, source.Success}

// Add returns the requests that a scrape shows to have ended.
func (e *Endings) Add(d *scrape.Delta) (added Results) {
	var successBegins bool
	for _, g := range d.Gains {
		if g.AnyEnding {
			continue
		}
		count := g.Counts.Total()
		successBegins = successBegins || (g.Role == source.Success && g.Baseline && !e.hasSuccess)
		e.sums[g.Role] += count
		switch g.Ending {
		case source.EndedInError:
			e.failures[g.Role] += count
		case source.ClientLeft:
			e.aborts += count
		default:
		}
	}
	added[tally.Rejected], added[tally.EngineFailed] = d.Gained(source.Rejected), d.Gained(source.Aborted)
	var ended, failed float64
	for _, role := range endingRoles {
		ended, failed = max(ended, e.sums[role]), max(failed, e.failures[role])
	}
	if successBegins {
		e.beforeSuccess = ended - failed
	}
	e.hasSuccess = e.hasSuccess || d.Has(source.Success)
	if d.Source.SuccessExcludesAborts && e.hasSuccess {
		if !d.Has(source.Success) {
			return added
		}
		failed = ended - e.beforeSuccess - e.sums[source.Success]
	}
	fresh := max(0, ended-e.total())
	take := func(r tally.Result, due float64) {
		count := min(fresh, max(0, due-e.counted[r]))
		fresh -= count
		e.counted[r] += count
		added[r] += count
	}
	take(tally.Abandoned, e.aborts)
	take(tally.EngineFailed, failed)
	take(tally.Finished, ended)
	return added
}

func (e *Endings) total() float64 {
	return e.counted[tally.Finished] + e.counted[tally.EngineFailed] + e.counted[tally.Abandoned]
}
