package ledger

import "math"

// balance finds the requests that left, as a count from early in a request's life less the counts from its end.
// A scrape can catch a request between two counters, so a leaver is counted only once two scrapes in a row show it.
type balance struct {
	// open is that difference, less the leavers that have been counted.
	open float64
	// unconfirmed is the part of open that was not held at the last scrape, and waits for the next to confirm it.
	unconfirmed float64
	// announced is the part of open that has been returned as appeared, so that a request which wavers appears only once.
	announced float64
}

// departures is the leavers that one scrape shows in a balance.
type departures struct {
	// appeared is the requests newly shown to have left, and confirmed those that are counted now.
	appeared, confirmed float64
	// rise is how many more seem to have left than at the scrape before.
	rise float64
	// deficit is true if the later counts have stayed ahead of the early one, and so may hide requests that left.
	deficit bool
}

// step applies one scrape's change. Up to held of the open requests may still be in the engine,
// and the counters may be out of step by up to skew.
func (b *balance) step(change, held, skew float64) (d departures) {
	before := b.open
	b.open += change
	if before < -skew {
		d.deficit = math.Abs(b.open) > skew
		if b.open < -skew { // An old deficit must not hide a later surge.
			b.open -= before
		}
	}
	shown := max(0, b.open-held)
	d.appeared = max(0, shown-b.announced)
	d.rise = max(0, shown-b.unconfirmed)
	d.confirmed = min(shown, b.unconfirmed)
	b.open -= d.confirmed
	b.unconfirmed = shown - d.confirmed
	b.announced = min(max(b.announced, shown)-d.confirmed, max(0, b.open))
	return d
}

// release returns the unconfirmed leavers, and counts them without waiting for another scrape.
func (b *balance) release() float64 {
	waiting := b.unconfirmed
	b.open -= waiting
	b.announced -= waiting
	b.unconfirmed = 0
	return waiting
}
