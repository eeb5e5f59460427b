package tally

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// The field names of the Saved types, Bucket and Delivery are part of the stored format.

// SavedSheet is one policy's groups, as stored.
type SavedSheet struct {
	ID      string
	Columns []string
	Windows []SavedWindow
	Groups  []SavedGroup
}

// SavedWindow is a window. When counting for it began is not kept, or the time of a stop would dilute its rates.
type SavedWindow struct{ Length time.Duration }

// SavedGroup is one group, as stored.
type SavedGroup struct {
	Group           selector.Group
	Start, LastSeen int64
	Totals          []float64
	Recent          []Bucket
	// Windows has the buckets of each of the policy's windows.
	Windows   [][]Bucket
	Delivered Delivery
}

// Save copies the store out, with what delivery says was sent of each group.
func (b *Store) Save(delivery func(id GroupID, start int64) Delivery) []SavedSheet {
	b.mu.Lock()
	defer b.mu.Unlock()
	saved := make([]SavedSheet, len(b.policies))
	for i, s := range b.policies {
		saved[i] = SavedSheet{ID: s.ID, Columns: s.Columns}
		for _, w := range s.windows {
			saved[i].Windows = append(saved[i].Windows, SavedWindow{w.length})
		}
		for key, g := range s.groups {
			copied := SavedGroup{
				Group: key, Start: g.start, LastSeen: g.lastSeen,
				Totals: slices.Clone(g.totals), Recent: g.recent.clone(), Delivered: delivery(GroupID{i, key}, g.start),
			}
			for _, buckets := range g.byWindow {
				copied.Windows = append(copied.Windows, buckets.clone())
			}
			saved[i].Groups = append(saved[i].Groups, copied)
		}
	}
	return saved
}

func (b buckets) clone() []Bucket {
	clone := slices.Clone(b)
	for i := range clone {
		clone[i].Counts = slices.Clone(clone[i].Counts)
	}
	return clone
}

// Check refuses a policy that Save cannot have written.
func (s *SavedSheet) Check() error {
	badRow := func(row []float64) bool {
		return len(row) > len(s.Columns) || slices.ContainsFunc(row, func(v float64) bool { return v < 0 || math.IsNaN(v-v) })
	}
	badBuckets := func(list []Bucket) bool {
		return slices.ContainsFunc(list, func(b Bucket) bool { return badRow(b.Counts) })
	}
	for _, g := range s.Groups {
		if len(g.Windows) != len(s.Windows) || badRow(g.Totals) || badRow(g.Delivered.Totals) ||
			badBuckets(g.Recent) || slices.ContainsFunc(g.Windows, badBuckets) {
			return errors.New("a group's counts do not fit its policy")
		}
	}
	return nil
}

// Restore fills an empty store from those checked policies that still mean the
// same, and tells resume what had been sent of each group. It returns how many groups that is.
func (b *Store) Restore(saved []SavedSheet, resume func(id GroupID, start int64, delivered Delivery)) (groups int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, s := range b.policies {
		found := slices.IndexFunc(saved, func(candidate SavedSheet) bool { return candidate.ID == s.ID })
		if found < 0 {
			continue
		}
		r := newRestorer(s, &saved[found])
		for _, from := range saved[found].Groups {
			r.restore(from)
			resume(GroupID{i, from.Group}, from.Start, Delivery{r.row(from.Delivered.Totals, len(s.Columns)), from.Delivered.Until})
			if from.Group != selector.Overflow {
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

func newRestorer(s *policyCounts, saved *SavedSheet) restorer {
	r := restorer{policyCounts: s}
	for _, name := range saved.Columns {
		r.columnAt = append(r.columnAt, slices.Index(s.Columns, name))
	}
	for _, w := range saved.Windows {
		r.windowAt = append(r.windowAt, slices.Index(s.Windows, w.Length))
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

func (r restorer) restore(from SavedGroup) {
	g := r.newGroup(from.Group, from.Start)
	g.lastSeen, g.revision, g.totals = from.LastSeen, 1, r.row(from.Totals, len(r.Columns))
	r.merge(&g.recent, from.Recent, r.fine)
	for i, saved := range from.Windows {
		if at := r.windowAt[i]; at >= 0 {
			r.merge(&g.byWindow[at], saved, r.windows[at].width)
		}
	}
}

func (r restorer) merge(into *buckets, saved []Bucket, width int64) {
	for _, bucket := range saved {
		into.merge(Bucket{bucket.Start, bucket.Oldest, r.row(bucket.Counts, r.Windowed)}, width)
	}
}
