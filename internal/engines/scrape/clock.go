package scrape

import (
	"cmp"
	"time"
)

// clockSlack is how far a time may jump before the sender's clock is taken to have been set.
const clockSlack = int64(time.Minute)

// clock corrects one target's timestamps when they jump, since a scrape from the future would make all later ones look old.
type clock struct {
	// skew is subtracted from a timestamp that is implausible as it stands.
	skew int64
	// latest is the greatest time returned, and seen when that was, by our clock.
	latest, seen int64
	// firstOld is the first timestamp since then that was too old, or 0.
	firstOld int64
}

// adjust returns the time to count a point at.
func (c *clock) adjust(stamp, now int64) (at int64) {
	notAhead := func(at int64) bool { return at <= max(now, c.latest)+clockSlack }
	notBehind := func(at int64) bool { return at >= c.latest-clockSlack }
	at = stamp
	switch {
	case notAhead(stamp) && notBehind(stamp):
	case notAhead(stamp-c.skew) && notBehind(stamp-c.skew):
		at = stamp - c.skew
	case notAhead(stamp) && (now-c.seen <= clockSlack || stamp <= cmp.Or(c.firstOld, stamp)):
		// This is a late retry. The clock was set back only if nothing newer has come for a while, and the old times advance.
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
