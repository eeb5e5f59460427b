package emit

import (
	"cmp"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// exemplars are those that a group's next points carry, oldest first, as Prometheus wants them.
type exemplars []exemplar

type exemplar struct {
	tally.Exemplar
	// acceptedAt is when a pipeline first took it; 0 until then.
	acceptedAt int64
}

// renew replaces the exemplars of each counter that has fresh ones.
func (list *exemplars) renew(fresh []tally.Exemplar) {
	*list = slices.DeleteFunc(*list, func(old exemplar) bool {
		return slices.ContainsFunc(fresh, func(e tally.Exemplar) bool { return e.Column == old.Column })
	})
	for _, e := range fresh {
		*list = append(*list, exemplar{Exemplar: e})
	}
	slices.SortStableFunc(*list, func(a, b exemplar) int { return cmp.Compare(a.Time, b.Time) })
}

// accepted drops the exemplars that have been up for the hold. An exporter that
// is scraped shows only the last point, so one sent just once is mostly never seen.
func (list *exemplars) accepted(now, hold int64) {
	for i := range *list {
		e := &(*list)[i]
		e.acceptedAt = cmp.Or(e.acceptedAt, now)
	}
	*list = slices.DeleteFunc(*list, func(e exemplar) bool { return now-e.acceptedAt >= hold })
}
