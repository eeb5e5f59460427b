package tally

import (
	"strings"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// OutageStore counts the time in which no engine of a group served, whatever the policy.
type OutageStore struct{ *Store }

// NewOutageStore returns an empty store of groups by the dimensions.
func NewOutageStore(dimensions []string, settings Settings, now time.Time) *OutageStore {
	layout := Layout{ID: "outages " + strings.Join(dimensions, "\x00"), Columns: []string{"seconds"}}
	return &OutageStore{newStore([]Layout{layout}, settings, now)}
}

// Add counts seconds of outage. Adding none keeps the group's counter alive.
func (s *OutageStore) Add(key selector.Group, seconds float64, at time.Time) {
	now := at.UnixNano()
	s.mu.Lock()
	defer s.mu.Unlock()
	g, _ := s.group(0, []byte(key), now)
	g.totals[0] += seconds
	s.policies[0].touch(g, now)
}
