package tally

import "time"

// EngineStore counts what engines' own metrics say.
type EngineStore struct{ *Store }

// NewEngineStore returns an empty store whose counting begins at now.
func NewEngineStore(plans []Plan, settings Settings, now time.Time) *EngineStore {
	layouts := make([]Layout, len(plans))
	for i, plan := range plans {
		columns := EngineColumns{plan.Policy}
		layouts[i] = Layout{
			ID: "engines " + plan.ID, Selection: plan.Selection, Windows: plan.Windows,
			Columns: columns.names(), Windowed: columns.Watched(), engines: &columns,
		}
	}
	return &EngineStore{newStore(layouts, settings, now)}
}

// Add counts a full row at the time of its scrape, in Unix nanoseconds.
func (s *EngineStore) Add(id GroupID, counts Engines, scraped int64, at time.Time) {
	now := at.UnixNano()
	s.mu.Lock()
	defer s.mu.Unlock()
	pc := s.policies[id.Policy]
	g, _ := s.group(id.Policy, []byte(id.Group), now)
	addTo(g.totals, counts.Counts)
	if windowed := pc.countsAt(g, eventTime(scraped, now), now); windowed != nil {
		addTo(windowed, counts.Counts[:pc.Windowed])
	}
}
