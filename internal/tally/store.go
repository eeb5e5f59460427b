// Package tally keeps counters and event-time windows for each group, and
// derives bounds from them. It takes the time as an argument.
package tally

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// Settings hold for every policy of a store.
type Settings struct {
	Lateness time.Duration
	// MinRateSpan is the shortest stretch over which a rate is given.
	MinRateSpan time.Duration
	// MaxGroups bounds the groups of all policies together, overflow groups aside.
	MaxGroups int
}

// Store holds one policy of groups for each policy. It is safe for concurrent use.
type Store struct {
	settings Settings

	mu       sync.Mutex
	policies []*policyCounts
	groups   int
}

func newStore(layouts []Layout, settings Settings, now time.Time) *Store {
	b := &Store{settings: settings}
	for _, layout := range layouts {
		b.policies = append(b.policies, newPolicyCounts(layout, settings.Lateness, now.UnixNano()))
	}
	return b
}

// group finds or makes a group; without room for one, it returns the overflow group.
func (b *Store) group(s *policyCounts, key []byte, now int64) (g *group, overflowed bool) {
	if g = s.groups[selector.Group(key)]; g != nil {
		return g, false
	}
	if b.groups < b.settings.MaxGroups {
		b.groups++
		return s.newGroup(selector.Group(key), now), false
	}
	if g = s.groups[selector.Overflow]; g == nil {
		g = s.newGroup(selector.Overflow, now)
	}
	return g, true
}

// eventTime places an unknown or future time at now.
func eventTime(event, now int64) int64 {
	if event <= 0 || event > now {
		return now
	}
	return event
}

// GroupID identifies a group within a store.
type GroupID struct {
	Policy int
	Group  selector.Group
}

// Report is a copy of one group's counts.
type Report struct {
	GroupID
	// Start is when the group was made, in Unix nanoseconds.
	Start int64
	// Revision differs between two reports if anything was added between them.
	Revision  uint64
	Totals    []float64
	Windows   []Window
	Exemplars []Exemplar
}

// Report copies out every group, in a stable order, and starts new exemplars.
// An idle group expires first if delivered says that its counts have been sent.
func (b *Store) Report(now time.Time, delivered func(id GroupID, revision uint64) bool) []Report {
	b.mu.Lock()
	defer b.mu.Unlock()
	var reports []Report
	for i, s := range b.policies {
		end := s.end(now.UnixNano())
		for _, key := range slices.Sorted(maps.Keys(s.groups)) {
			g, id := s.groups[key], GroupID{i, key}
			s.fold(g, end)
			if s.idle(g, now.UnixNano()) && delivered(id, g.revision) {
				delete(s.groups, key)
				if key != selector.Overflow {
					b.groups--
				}
				continue
			}
			report := Report{GroupID: id, Start: g.start, Revision: g.revision, Totals: slices.Clone(g.totals), Exemplars: g.exemplars}
			g.exemplars = nil
			for j, w := range s.windows {
				report.Windows = append(report.Windows, w.sum(g.byWindow[j], end, s.Windowed, b.settings.MinRateSpan))
			}
			reports = append(reports, report)
		}
	}
	return reports
}

// Delivery is how much of a group a metrics pipeline has accepted.
type Delivery struct {
	// Totals is nil until real counts have been accepted.
	Totals []float64
	// Until is the time of the last accepted point.
	Until int64
}
