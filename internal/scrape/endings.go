package scrape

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
	// labelledFailures is the part of the Success counter whose reason is a failure.
	labelledFailures float64
	finished, failed float64
}

func (r *endings) add(kind *source.Engine, gains []gain, at int64) (added [tally.NumResults]float64) {
	for _, g := range gains {
		count := g.counts.total()
		r.sums[g.role], r.at[g.role] = r.sums[g.role]+count, at
		switch {
		case g.role == source.Success && g.failure:
			r.labelledFailures += count
		case g.role == source.Errors:
			added[tally.EngineFailed] += count
		case g.role == source.Rejected:
			added[tally.Rejected] += count
		}
	}
	ended, failed := max(r.sums[source.E2E], r.sums[source.Ended], r.sums[source.Success]), r.labelledFailures
	if kind.SuccessExcludesAborts && r.at[source.Success] != 0 {
		if r.at[source.Success] != at {
			return added
		}
		failed = ended - r.sums[source.Success]
	}
	fresh := max(0, ended-r.finished-r.failed)
	newlyFailed := min(fresh, max(0, failed-r.failed))
	r.failed, r.finished = r.failed+newlyFailed, r.finished+fresh-newlyFailed
	added[tally.EngineFailed] += newlyFailed
	added[tally.Finished] = fresh - newlyFailed
	return added
}
