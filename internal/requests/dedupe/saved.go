package dedupe

// Saved is one generation, as stored. Its field names are part of the stored format.
type Saved struct {
	Items []Fingerprint
	// Last is when the newest item came, in Unix nanoseconds.
	Last int64
}

// Save copies the set out, older generation first.
func (s *Set) Save() []Saved {
	s.mu.Lock()
	defer s.mu.Unlock()
	var saved []Saved
	for _, g := range []*generation{&s.older, &s.newer} {
		items := make([]Fingerprint, 0, g.count)
		for _, pair := range s.slots {
			if item := pair[g.column]; item != None {
				items = append(items, item)
			}
		}
		saved = append(saved, Saved{items, g.last})
	}
	return saved
}

// Restore adds what was saved.
func (s *Set) Restore(saved []Saved) {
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
		for i := 0; i < len(g.Items); i += step {
			s.add(g.Items[i], g.Last)
		}
	}
}
