package scrape

import (
	"cmp"
	"time"
)

// clockSlack is how far a time may jump before the sender's clock is taken to have been set.
const clockSlack = int64(time.Minute)

// clock keeps one target's times in step, since a scrape from the future would make all later ones look old.
type clock struct {
	// skew is taken off a time that does not fit as it is.
	skew int64
	// latest is the greatest time given out, and seen when that was, by our clock.
	latest, seen int64
	// firstOld is the first time since then that was too old.
	firstOld int64
}

// adjust returns the time to count a point at.
func (c *clock) adjust(stamp, now int64) (at int64) {
	notAhead := func(at int64) bool { return at <= max(now, c.latest)+clockSlack }
	notBehind := func(at int64) bool { return at >= c.latest-clockSlack }
	switch at = stamp; {
	case notAhead(stamp) && notBehind(stamp):
	case notAhead(stamp-c.skew) && notBehind(stamp-c.skew):
		at = stamp - c.skew
	case notAhead(stamp) && (now-c.seen <= clockSlack || stamp <= cmp.Or(c.firstOld, stamp)):
		// It is a late retry, unless only old times come, and they move on.
		c.firstOld = cmp.Or(c.firstOld, stamp)
	default:
		at = cmp.Or(c.latest, now) + 2*sameTime // Far enough on to be another scrape.
		c.skew = stamp - at
	}
	if at > c.latest {
		c.latest, c.seen, c.firstOld = at, now, 0
	}
	return at
}
