package tally

import (
	"cmp"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/stored"
)

// Save copies the store out, with what delivery says was sent of each group.
func (b *Store) Save(delivery func(id GroupID, start int64) Delivery) []stored.Policy {
	saved := make([]stored.Policy, len(b.policies))
	for i, s := range b.policies {
		saved[i] = stored.Policy{ID: s.ID, Selection: s.Selection, Columns: s.Columns}
		for _, length := range s.Windows {
			saved[i].Windows = append(saved[i].Windows, stored.Window{Length: int64(length)})
		}
	}
	b.eachGroup(func(id GroupID, _ *policyCounts, g *group) {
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

// Restore fills an empty store from those checked policies that still mean the
// same, and tells resume what had been sent of each group. It returns how many groups that is.
func (b *Store) Restore(saved []stored.Policy, resume func(id GroupID, start int64, delivered Delivery)) (groups int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, s := range b.policies {
		found := slices.IndexFunc(saved, func(candidate stored.Policy) bool {
			return candidate.ID == s.ID && cmp.Or(candidate.Selection, s.Selection) == s.Selection
		})
		if found < 0 {
			continue
		}
		r := newRestorer(s, &saved[found])
		for _, from := range saved[found].Groups {
			r.restore(from)
			resume(GroupID{i, selector.Group(from.Group)}, from.Start, Delivery{r.row(from.Delivered.Totals, len(s.Columns)), from.Delivered.Until})
			if from.Group != string(selector.Overflow) {
				b.groups++
			}
			groups++
		}
	}
	return groups
}

// restorer maps saved columns and windows to today's, by name and by length.
type restorer struct {
	*policyCounts
	// Each holds, for a saved position, today's position or -1.
	columnAt, windowAt []int
}

func newRestorer(s *policyCounts, saved *stored.Policy) restorer {
	r := restorer{policyCounts: s}
	for _, name := range saved.Columns {
		r.columnAt = append(r.columnAt, slices.Index(s.Columns, name))
	}
	for _, w := range saved.Windows {
		r.windowAt = append(r.windowAt, slices.Index(s.Windows, time.Duration(w.Length)))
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

func (r restorer) restore(from stored.Group) {
	g := r.newGroup(selector.Group(from.Group), from.Start)
	g.lastSeen, g.revision, g.totals = from.LastSeen, 1, r.row(from.Totals, len(r.Columns))
	r.merge(&g.recent, from.Recent, r.fine)
	for i, saved := range from.Windows {
		if at := r.windowAt[i]; at >= 0 {
			r.merge(&g.byWindow[at], saved, r.windows[at].width)
		}
	}
}

func (r restorer) merge(into *buckets, saved []stored.Bucket, width int64) {
	for _, bucket := range saved {
		into.merge(Bucket{bucket.Start, bucket.Oldest, r.row(bucket.Counts, r.Windowed)}, width)
	}
}
