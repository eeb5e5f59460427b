package engines

import (
	"maps"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// cellsPerWindow is the grain of what is kept for a policy that selects no engine.
const cellsPerWindow = 60

// unselected serves the policies that count engines' spans, but whose match or conditions select no scrape.
// Any request that an engine loses may be theirs, so it keeps what all engines have lost.
type unselected struct {
	policies selector.PolicySet
	// counts are by policy, and by the start of a cell.
	counts map[int]map[int64]tally.Engines
}

// findUnselected updates which policies those are, and drops the counts that have left a policy's shortest window.
func (t *Tracker) findUnselected(now time.Time) {
	var selected selector.PolicySet
	for _, e := range t.engines {
		selected |= e.policies
	}
	t.unselected.policies = 0
	for i, cp := range t.policies {
		countsServerSpans := cp.HasServerCriteria() && !cp.CountsClients()
		if t.fromFiles || len(cp.Windows) == 0 || !countsServerSpans || selected&selector.Only(i) != 0 {
			delete(t.unselected.counts, i)
			continue
		}
		t.unselected.policies |= selector.Only(i)
		start := now.Add(-slices.Min(cp.Windows)).UnixNano()
		maps.DeleteFunc(t.unselected.counts[i], func(cell int64, _ tally.Engines) bool { return cell < start })
	}
}

// countUnselected has fill add to the counts of each of those policies.
func (t *Tracker) countUnselected(at int64, fill func(policy int, counts tally.Engines)) {
	for i := range t.unselected.policies.All() {
		if t.unselected.counts[i] == nil {
			t.unselected.counts[i] = map[int64]tally.Engines{}
		}
		cells := t.unselected.counts[i]
		cell := time.Unix(0, at).Truncate(slices.Min(t.policies[i].Windows) / cellsPerWindow).UnixNano()
		if cells[cell].Counts == nil {
			cells[cell] = tally.NewEngines(t.policies[i].Policy)
		}
		fill(i, cells[cell])
	}
}

// Unselected returns, for each policy that selects none of the scrapes, what all engines have lost in its shortest window.
func (t *Tracker) Unselected(now time.Time) map[int]tally.Unselected {
	t.mu.Lock()
	defer t.mu.Unlock()
	byPolicy := map[int]tally.Unselected{}
	for i := range t.unselected.policies.All() {
		u := tally.Unselected{Engines: tally.NewEngines(t.policies[i].Policy)}
		for _, counts := range t.unselected.counts[i] {
			u.Engines.Merge(counts.Counts)
		}
		for _, e := range t.engines {
			if t.isPresent(e, now) {
				overdue, _ := t.overdue(e, i)
				u.Overdue += overdue
			}
		}
		byPolicy[i] = u
	}
	return byPolicy
}
