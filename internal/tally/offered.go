package tally

import (
	"fmt"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// OfferedOutcome is what became of an offered request.
type OfferedOutcome uint8

// The outcomes. Only certain misses are OfferedMissed.
const (
	OfferedMet OfferedOutcome = iota
	OfferedMissed
	OfferedUnknown
	OfferedStopped
	NumOfferedOutcomes
)

func (o OfferedOutcome) String() string { return [...]string{"met", "missed", "unknown", "stopped"}[o] }

// Outcomes counts offered requests by what became of them.
type Outcomes [NumOfferedOutcomes]float64

// SeenBy is whose telemetry a request was counted from. Several may see the same request.
type SeenBy uint8

// The sources of a count.
const (
	SeenByEngine SeenBy = iota
	SeenByClient
	SeenByGateway
	NumSeenBy
)

func (s SeenBy) String() string { return [...]string{"engine", "client", "gateway"}[s] }

// Joint stands for all of a policy's criteria together, where a criterion's position is asked for.
const Joint = -1

// OfferedColumns says where each count of offered requests lies in a row.
type OfferedColumns struct{ Policy *policy.Policy }

// Seen counts the additions from one source. Its counters are sent only once this is above 0.
func (OfferedColumns) Seen(by SeenBy) int { return int(by) }

// Requests counts those that have the outcome, for one criterion or for Joint.
func (c OfferedColumns) Requests(by SeenBy, criterion int, o OfferedOutcome) int {
	targets := len(c.Policy.Criteria) + 1
	return int(NumSeenBy) + (int(by)*targets+criterion+1)*int(NumOfferedOutcomes) + int(o)
}

func (c OfferedColumns) names() []string {
	names := make([]string, c.Requests(NumSeenBy, Joint, 0))
	for by := range NumSeenBy {
		names[c.Seen(by)] = by.String()
		for o := range NumOfferedOutcomes {
			names[c.Requests(by, Joint, o)] = fmt.Sprintf("%s %s", by, o)
			for i, criterion := range c.Policy.Criteria {
				names[c.Requests(by, i, o)] = fmt.Sprintf("%s %s %s", by, criterion.Key, o)
			}
		}
	}
	return names
}

// OfferedStore counts every request once, whether or not it left a span. It has no windows.
type OfferedStore struct {
	*Store
	plans []Plan
}

// NewOfferedStore returns an empty store.
func NewOfferedStore(plans []Plan, settings Settings, now time.Time) *OfferedStore {
	layouts := make([]Layout, len(plans))
	for i, plan := range plans {
		layouts[i] = Layout{ID: "offered " + plan.ID, Selection: plan.Selection, Columns: OfferedColumns{plan.Policy}.names()}
	}
	return &OfferedStore{newStore(layouts, settings, now), plans}
}

// Add counts a row, for which of gives the outcomes of Joint and of each criterion. Adding zeros keeps the group's counters alive.
func (s *OfferedStore) Add(id GroupID, by SeenBy, of func(criterion int) Outcomes, at time.Time) {
	now, columns := at.UnixNano(), OfferedColumns{s.plans[id.Policy].Policy}
	s.mu.Lock()
	defer s.mu.Unlock()
	g, _ := s.group(id.Policy, []byte(id.Group), now)
	g.totals[columns.Seen(by)]++
	for criterion := Joint; criterion < len(columns.Policy.Criteria); criterion++ {
		outcomes := of(criterion)
		addTo(g.totals[columns.Requests(by, criterion, 0):], outcomes[:])
	}
	s.policies[id.Policy].touch(g, now)
}
