package enginemetrics

// highWater turns a floor that wavers into a count that only rises: each rise above the mark, once two scrapes in a row show it.
type highWater struct {
	mark, latest, previous float64
	at                     int64
	// risen is the sum of what has been counted.
	risen float64
}

func (h *highWater) startAt(mark float64) { h.mark, h.latest, h.previous = mark, mark, mark }

// observe takes the floor of a scrape, or a better one for the last, and returns the rise that is confirmed.
func (h *highWater) observe(floor float64, at int64) float64 {
	if at != h.at {
		h.previous, h.at = h.latest, at
	}
	h.latest = floor
	return h.raiseTo(min(h.previous, floor))
}

// waiting is the rise that only the last scrape shows.
func (h *highWater) waiting() float64 { return max(0, h.latest-h.mark) }

// release counts what is waiting.
func (h *highWater) release() float64 { return h.raiseTo(h.latest) }

func (h *highWater) raiseTo(floor float64) float64 {
	rise := max(0, floor-h.mark)
	h.mark, h.risen = h.mark+rise, h.risen+rise
	return rise
}
