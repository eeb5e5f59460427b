package incidents

import (
	"math"
	"slices"
	"time"
)

const (
	// nearCalm is how much of the time before a spell it is compared with. farCalm shows a rise that took hours.
	nearCalm = int64(15 * time.Minute)
	farCalm  = int64(6 * time.Hour)
	// idleRequests tells idleness from chance: a pause is idle if the mean rate would have brought this many requests in it.
	idleRequests = 10
	// turnovers bounds how far before its first miss a spell may begin: while this many times the requests then held arrived.
	turnovers = 2
)

// calmBefore returns the cells before a position that are in none of the spells, as far back as it takes to fill a length of time.
func (t *timeline) calmBefore(position int, spells []spell, length int64) (calm []*cell) {
	for i := position - 1; i >= 0 && length > 0; i-- {
		if in := slices.IndexFunc(spells, func(s spell) bool { return s.first <= i && i <= s.last }); in >= 0 {
			i = spells[in].first
			continue
		}
		calm = append(calm, t.cells[i])
		length -= t.cells[i].length()
	}
	slices.Reverse(calm)
	return calm
}

// onset returns the cell in which a spell began. Misses show late, when the requests have piled up for a while, so it
// goes back for as long as the engines held more than before, by more than the scatter of a count.
func (t *timeline) onset(spells []spell, which int) int {
	first, earliest := spells[which].first, 0
	if which > 0 {
		earliest = spells[which-1].last + 1
	}
	arrivals := turnovers * t.cells[first].level(heldSeconds)
	for ; first > earliest && arrivals > 0; first-- {
		c, calm := t.cells[first-1], t.calmBefore(first-1, spells[:which], nearCalm)
		seconds := busySeconds(calm)
		if seconds == 0 {
			break
		}
		if usual := sumOf(calm)[heldSeconds] / seconds; c.level(heldSeconds) <= usual+math.Sqrt(usual) {
			break
		}
		if arrivals -= c.sums[arrived]; arrivals < -c.sums[arrived]/2 {
			break
		}
	}
	return first
}

// busySeconds is the time that the cells span, less that in which the service was idle or nothing is known of it.
func busySeconds(cells []*cell) (seconds float64) {
	var known, pause float64
	for _, c := range cells {
		known += c.seconds()
	}
	rate := sumOf(cells)[arrived] / known
	for i, c := range cells {
		if i > 0 {
			pause += time.Duration(c.start - cells[i-1].end).Seconds()
		}
		isIdle := c.sums[arrived] <= 0
		if isIdle {
			pause += c.seconds()
		} else {
			seconds += c.seconds()
		}
		if !isIdle || i == len(cells)-1 {
			if rate*pause < idleRequests {
				seconds += pause
			}
			pause = 0
		}
	}
	return seconds
}
