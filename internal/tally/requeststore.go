package tally

import (
	"runtime"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// Plan is what a store needs to know of one policy.
type Plan struct {
	Policy *policy.Policy
	// ID and Selection change whenever saved counts would no longer mean the same.
	ID, Selection string
	Windows       []time.Duration
}

// Judged is a request to count under one policy.
type Judged struct {
	Policy int
	// Group holds the bytes of a selector.Group.
	Group     []byte
	Request   *source.Request
	Judgement judge.Judgement
}

// RequestStore counts judged requests.
type RequestStore struct {
	*Store
	plans []Plan
	// found has the group of each request of the batch that holds the lock.
	found []*group
}

// NewRequestStore returns an empty store whose counting begins at now.
func NewRequestStore(plans []Plan, settings Settings, now time.Time) *RequestStore {
	layouts := make([]Layout, len(plans))
	for i, plan := range plans {
		columns := RequestColumns{plan.Policy}
		layouts[i] = Layout{
			ID: "requests " + plan.ID, Selection: plan.Selection, Windows: plan.Windows,
			Columns: columns.names(), Windowed: columns.windowed(),
		}
	}
	return &RequestStore{Store: newStore(layouts, settings, now), plans: plans}
}

// Add counts a batch under one lock. It returns how many of the batch ended
// before the windows do, and how many went to an overflow group.
func (s *RequestStore) Add(batch []Judged, at time.Time) (late, overflowed int) {
	now := at.UnixNano()
	s.mu.Lock()
	defer s.mu.Unlock()
	overflowed = s.findGroups(batch, now)
	prefetch(s.found)
	for i, g := range s.found {
		j := &batch[i]
		pc, r := s.policies[j.Policy], j.Request
		event := eventTime(r.End, now)
		columns := RequestColumns{s.plans[j.Policy].Policy}
		columns.add(g.totals, pc.countsAt(g, event, now), &r.Observation, j.Judgement, r.Weight)
		if j.Judgement.Outcome == judge.Missed && !r.TraceID.IsEmpty() {
			g.offerExemplar(columns.Cause(j.Judgement.Cause), r, event)
			g.noteMiss(Miss{r.TraceID, r.SpanID, event, j.Judgement.Cause})
		}
		if event < now-pc.lateness {
			late++
		}
	}
	return late, overflowed
}

// findGroups fills found, and returns how many of the batch go to an overflow group.
func (s *RequestStore) findGroups(batch []Judged, now int64) (overflowed int) {
	var g *group
	var inOverflow bool
	s.found = s.found[:0]
	for i := range batch {
		j := &batch[i]
		if i == 0 || j.Policy != batch[i-1].Policy || string(j.Group) != string(batch[i-1].Group) {
			g, inOverflow = s.group(j.Policy, j.Group, now)
		}
		s.found = append(s.found, g)
		if inOverflow {
			overflowed++
		}
	}
	return overflowed
}

// prefetch reads the rows that the groups are about to count in, so that the cache misses overlap.
func prefetch(groups []*group) {
	const columnsPerCacheLine = 8
	var sum float64
	for i, g := range groups {
		if len(g.recent) == 0 || (i > 0 && g == groups[i-1]) {
			continue
		}
		newest := g.recent[len(g.recent)-1].Counts
		for column := 0; column < len(newest); column += columnsPerCacheLine {
			sum += g.totals[column] + newest[column]
		}
	}
	runtime.KeepAlive(sum)
}
