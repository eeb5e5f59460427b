package tally

import "time"

// EngineBook counts what engines' own metrics say.
type EngineBook struct{ *Book }

// NewEngineBook returns an empty book whose counting begins at now.
func NewEngineBook(plans []Plan, settings Settings, now time.Time) *EngineBook {
	layouts := make([]Layout, len(plans))
	for i, plan := range plans {
		columns := EngineColumns{plan.Policy}
		layouts[i] = Layout{ID: "engines " + plan.ID, Columns: columns.names(), Windowed: columns.Watched(), Windows: plan.Windows}
	}
	return &EngineBook{newBook(layouts, settings, now)}
}

// Add counts a full row at the time of its scrape, in Unix nanoseconds.
func (b *EngineBook) Add(id GroupID, counts Engines, scraped int64, at time.Time) {
	now := at.UnixNano()
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.sheets[id.Policy]
	g, _ := b.group(s, []byte(id.Group), now)
	addTo(g.totals, counts.Counts)
	if windowed := s.countsAt(g, eventTime(scraped, now), now); windowed != nil {
		addTo(windowed, counts.Counts[:s.Windowed])
	}
}
