package tally

import "time"

// bucketsPerStep makes a timeline's steps wide enough to hold a scrape each, at the usual settings.
const bucketsPerStep = 3

// Timeline is a group's recent counts, in steps of equal length. The last step may be cut short by End.
type Timeline struct {
	Start, End time.Time
	Step       time.Duration
	// Rows has the windowed counts of each step.
	Rows [][]float64
}

// Timeline copies one window of a group, and changes nothing. A group that is not there has rows of zeros.
func (s *Store) Timeline(id GroupID, window int, now time.Time) Timeline {
	pc := s.policies[id.Policy]
	w := pc.windows[window]
	step, end := bucketsPerStep*w.width, pc.end(now.UnixNano())
	start := floor(w.start(end)+step-1, step)
	t := Timeline{Start: time.Unix(0, start), End: time.Unix(0, end), Step: time.Duration(step)}
	for at := start; at < end; at += step {
		t.Rows = append(t.Rows, make([]float64, pc.Windowed))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if g := pc.groups[id.Group]; g != nil {
		for _, b := range []buckets{g.byWindow[window], g.recent} {
			for _, bucket := range b[b.before(start):b.before(end)] {
				addTo(t.Rows[(bucket.Start-start)/step], bucket.Counts)
			}
		}
	}
	return t
}
