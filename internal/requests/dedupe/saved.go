package dedupe

import "github.com/otelcol-slo/otelcol-slo/internal/stored"

// Save copies the set out, older generation first.
func (s *Set) Save() []stored.Generation {
	s.mu.Lock()
	defer s.mu.Unlock()
	var saved []stored.Generation
	for _, g := range []*generation{&s.older, &s.newer} {
		items := make([]uint64, 0, g.count)
		for _, pair := range s.slots {
			if item := pair[g.column]; item != None {
				items = append(items, uint64(item))
			}
		}
		saved = append(saved, stored.Generation{Items: items, Last: g.last})
	}
	return saved
}

// Restore adds what was saved.
func (s *Set) Restore(saved []stored.Generation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range saved {
		if len(g.Items) == 0 {
			continue
		}
		s.age(g.Last)
		// Saved items are sorted by slot. Too many for today's table would all crowd its start.
		step := (len(g.Items) + s.capacity - 1) / s.capacity
		if s.newer.count > 0 {
			s.rotate()
		}
		s.reserve(len(g.Items))
		for i := 0; i < len(g.Items); i += step {
			s.add(Fingerprint(g.Items[i]), g.Last)
		}
	}
}
