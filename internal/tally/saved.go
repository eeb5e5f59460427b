package tally

import (
	"cmp"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/stored"
)

// Save returns the stored form. delivery gives what the pipelines have accepted of each group.
func (s *Store) Save(delivery func(id GroupID, start int64) Delivery) []stored.Policy {
	saved := make([]stored.Policy, len(s.policies))
	for i, pc := range s.policies {
		saved[i] = stored.Policy{ID: pc.ID, Selection: pc.Selection, Columns: pc.Columns}
		for _, length := range pc.Windows {
			saved[i].Windows = append(saved[i].Windows, stored.Window{Length: int64(length)})
		}
	}
	s.eachGroup(func(id GroupID, _ *policyCounts, g *group) {
		copied := stored.Group{Group: string(id.Group), Start: g.start, LastSeen: g.lastSeen, Totals: slices.Clone(g.totals), Recent: g.recent.save()}
		for _, buckets := range g.byWindow {
			copied.Windows = append(copied.Windows, buckets.save())
		}
		saved[id.Policy].Groups = append(saved[id.Policy].Groups, copied)
	})
	for i := range saved {
		for j := range saved[i].Groups {
			g := &saved[i].Groups[j]
			sent := delivery(GroupID{i, selector.Group(g.Group)}, g.Start)
			g.Delivered = stored.Delivery{Totals: sent.Totals, Until: sent.Until}
		}
	}
	return saved
}

func (b buckets) save() []stored.Bucket {
	saved := make([]stored.Bucket, len(b))
	for i, bucket := range b {
		saved[i] = stored.Bucket{Start: bucket.Start, Oldest: bucket.Oldest, Counts: slices.Clone(bucket.Counts)}
	}
	return saved
}

// Restore fills an empty store from the saved policies whose ID and selection are unchanged. They must have passed
// Check. It calls resume with what had been sent of each group, and returns the number of groups restored.
func (s *Store) Restore(saved []stored.Policy, resume func(id GroupID, start int64, delivered Delivery)) (groups int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, pc := range s.policies {
		found := slices.IndexFunc(saved, func(candidate stored.Policy) bool {
			return candidate.ID == pc.ID && cmp.Or(candidate.Selection, pc.Selection) == pc.Selection
		})
		if found < 0 {
			continue
		}
		r := newRestorer(pc, &saved[found])
		for _, from := range saved[found].Groups {
			g := r.restore(from)
			r.estimateOldOutages(g, saved[found].Columns)
			delivered := Delivery{Totals: r.row(from.Delivered.Totals, len(pc.Columns)), Until: from.Delivered.Until}
			resume(GroupID{i, selector.Group(from.Group)}, from.Start, delivered)
			if from.Group != string(selector.Overflow) {
				s.groups++
			}
			groups++
		}
	}
	return groups
}

// Restart gives every group a new start time, and subtracts the counts that sent returns from its totals. The windows stay.
func (s *Store) Restart(now time.Time, sent func(GroupID, GroupCounts) []float64) {
	s.eachGroup(func(id GroupID, pc *policyCounts, g *group) {
		for i, count := range sent(id, GroupCounts{Start: g.start, Totals: g.totals}) {
			g.totals[i] -= count
		}
		g.start = max(now.UnixNano(), g.start+1)
		pc.revise(g)
	})
}

// restorer maps saved columns and windows to today's, by name and by length.
type restorer struct {
	*policyCounts
	// Each holds, for a saved position, today's position or -1.
	columnAt, windowAt []int
}

func newRestorer(pc *policyCounts, saved *stored.Policy) restorer {
	r := restorer{policyCounts: pc}
	for _, name := range saved.Columns {
		r.columnAt = append(r.columnAt, slices.Index(pc.Columns, name))
	}
	for _, w := range saved.Windows {
		r.windowAt = append(r.windowAt, slices.Index(pc.Windows, time.Duration(w.Length)))
	}
	return r
}

func (r restorer) row(saved []float64, width int) []float64 {
	row := make([]float64, width)
	for i, count := range saved {
		if at := r.columnAt[i]; at >= 0 && at < width {
			row[at] = count
		}
	}
	return row
}

func (r restorer) restore(from stored.Group) *group {
	g := r.newGroup(selector.Group(from.Group), from.Start)
	g.lastSeen, g.totals = from.LastSeen, r.row(from.Totals, len(r.Columns))
	r.merge(&g.recent, from.Recent, r.fine)
	for i, saved := range from.Windows {
		if at := r.windowAt[i]; at >= 0 {
			r.merge(&g.byWindow[at], saved, r.windows[at].width)
		}
	}
	return g
}

func (r restorer) merge(into *buckets, saved []stored.Bucket, width int64) {
	for _, bucket := range saved {
		into.merge(Bucket{bucket.Start, bucket.Oldest, r.row(bucket.Counts, r.Windowed)}, width)
	}
}
