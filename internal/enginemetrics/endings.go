package enginemetrics

import (
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// endings works out how an engine's requests ended. Several metrics count the
// same requests, and any may be missing or late, so it sums each, takes the
// fullest, and hands out only what it has not handed out before.
type endings struct {
	sums [source.NumRoles]float64
	at   [source.NumRoles]int64
	// labelled is the part of each sum whose reason is a failure.
	labelled [source.NumRoles]float64
	// beforeSuccess had ended when the Success counter gave its baseline, so that it says nothing of them.
	beforeSuccess float64
	// labelledAborts is the part of the Success counter whose reason is a client that left.
	labelledAborts            float64
	finished, failed, aborted float64
	overlap                   overlap
}

func (r *endings) add(kind *source.Source, gains []gain, at int64) (added [tally.NumResults]float64) {
	var successBegins bool
	for _, g := range gains {
		if g.anyEnding {
			continue
		}
		count := g.counts.total()
		successBegins = successBegins || (g.role == source.Success && r.at[g.role] == 0 && !g.delta && count < g.whole.total())
		r.sums[g.role], r.at[g.role] = r.sums[g.role]+count, at
		if g.failure {
			r.labelled[g.role] += count
		}
		if g.aborted {
			r.labelledAborts += count
		}
		switch g.role {
		case source.Rejected:
			added[tally.Rejected] += count
		case source.Aborted:
			added[tally.EngineFailed] += count
		}
	}
	ended, failed := max(r.sums[source.E2E], r.sums[source.Ended], r.sums[source.Success]), max(r.labelled[source.Success], r.labelled[source.Ended], r.labelled[source.E2E])
	if successBegins {
		r.beforeSuccess = ended - failed
	}
	if kind.SuccessExcludesAborts && r.at[source.Success] != 0 {
		if r.at[source.Success] != at {
			return added
		}
		failed = ended - r.beforeSuccess - r.sums[source.Success]
	}
	fresh := max(0, ended-r.handedOut())
	added[tally.Abandoned] = min(fresh, r.labelledAborts-r.aborted)
	r.aborted, fresh = r.aborted+added[tally.Abandoned], fresh-added[tally.Abandoned]
	newlyFailed := min(fresh, max(0, failed-r.failed))
	r.failed, r.finished = r.failed+newlyFailed, r.finished+fresh-newlyFailed
	added[tally.EngineFailed], added[tally.Finished] = added[tally.EngineFailed]+newlyFailed, fresh-newlyFailed
	return added
}

func (r *endings) handedOut() float64 { return r.finished + r.failed + r.aborted }
