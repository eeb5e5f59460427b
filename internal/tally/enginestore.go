package tally

import "time"

// EngineStore counts what engines' own metrics say.
type EngineStore struct{ *Store }

// NewEngineStore returns an empty store whose counting begins at now.
func NewEngineStore(plans []Plan, settings Settings, now time.Time) *EngineStore {
	layouts := make([]Layout, len(plans))
	for i, plan := range plans {
		columns := EngineColumns{plan.Policy}
		layouts[i] = Layout{ID: "engines " + plan.ID, Selection: plan.Selection, Columns: columns.names(), Windowed: columns.Watched(), Windows: plan.Windows}
	}
	return &EngineStore{newStore(layouts, settings, now)}
}

// Add counts a full row at the time of its scrape, in Unix nanoseconds.
func (b *EngineStore) Add(id GroupID, counts Engines, scraped int64, at time.Time) {
	now := at.UnixNano()
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.policies[id.Policy]
	g, _ := b.group(s, []byte(id.Group), now)
	addTo(g.totals, counts.Counts)
	if windowed := s.countsAt(g, eventTime(scraped, now), now); windowed != nil {
		addTo(windowed, counts.Counts[:s.Windowed])
	}
}
