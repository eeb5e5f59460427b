package eval

import (
	"time"

	"gonum.org/v1/gonum/floats"
)

const (
	// Each calendar day has a room of 48 hours, which holds one of 25 too. The room is halved roomLevel times into the
	// shortest slots, of 1.3 s. So slots of any level up to roomLevel never cross midnight.
	roomLevel    = 17
	shortestSlot = 48 * time.Hour >> roomLevel
	// mostSlots are enough for a chart. There are more only to keep days apart, and then up to MaxDays.
	mostSlots = 128
	// MaxDays is the longest period that is told day by day.
	MaxDays = 400
)

// course keeps rows of counts over time in a bounded number of slots, by joining them in pairs as needed.
type course struct {
	// level is how many times that was done.
	level int
	rows  map[int64][]float64
	// today is the day of the latest row, which spares the calendar for most.
	today Period
	date  int64
}

// row returns the counts of the slot that holds a time. Like a period, a slot holds its end and not its start.
func (c *course) row(at int64, columns int) []float64 {
	if at--; at < c.today.Start || at >= c.today.End {
		c.date = dateOf(at)
		c.today = wholeDay(c.date)
	}
	slot := c.date<<roomLevel + max(0, at-c.today.Start)/int64(shortestSlot)
	for c.rows[slot>>c.level] == nil {
		if c.isFull() {
			c.rows, c.level = c.rowsAt(c.level+1), c.level+1
			continue
		}
		if c.rows == nil {
			c.rows = map[int64][]float64{}
		}
		c.rows[slot>>c.level] = make([]float64, columns)
	}
	return c.rows[slot>>c.level]
}

func (c *course) isFull() bool {
	if c.level < roomLevel {
		return len(c.rows) >= mostSlots
	}
	return len(c.rows) >= MaxDays+2 // A period that is widened to its scrapes may gain a day at each end.
}

// rowsAt returns a copy of the rows, joined into the slots of a level that is no lower than its own.
func (c *course) rowsAt(level int) map[int64][]float64 {
	joined := map[int64][]float64{}
	for slot, row := range c.rows {
		slot >>= level - c.level
		if joined[slot] == nil {
			joined[slot] = make([]float64, len(row))
		}
		floats.Add(joined[slot], row)
	}
	return joined
}

// slotStart returns when a slot of a level begins. Those in the unused part of a day's room begin at its end.
func slotStart(slot int64, level int) int64 {
	date, within := slot<<level>>roomLevel, slot<<level&(1<<roomLevel-1)
	return min(midnight(date)+within*int64(shortestSlot), midnight(date+1))
}
