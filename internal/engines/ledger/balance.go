package ledger

// balance is an early count less the later ones, less what has been counted as left.
// A scrape can catch requests between two counters, so only what two scrapes in a row show is taken for true.
type balance struct {
	open float64
	// unconfirmed is the part of open that the last scrape had no other place for.
	unconfirmed float64
	// announced is the most that has been shown and not yet counted, so that a request which wavers appears only once.
	announced float64
}

// departures is what one step did to a balance.
type departures struct {
	// appeared is the requests newly shown to have left, and confirmed those that are counted now.
	appeared, confirmed float64
	// rise is how many more are shown than at the scrape before.
	rise float64
	// deficit tells that the later counts have stayed ahead, and so may hide requests that left.
	deficit bool
}

// step takes the change in the balance, and how many of its requests may still be held. The counters are off by at most skew.
func (b *balance) step(change, held, skew float64) (d departures) {
	before := b.open
	b.open += change
	if before < -skew {
		d.deficit = max(b.open, -b.open) > skew
		if b.open < -skew { // An old deficit must not hide a later surge.
			b.open -= before
		}
	}
	shown := max(0, b.open-held)
	d.appeared, d.rise = max(0, shown-b.announced), max(0, shown-b.unconfirmed)
	d.confirmed = min(shown, b.unconfirmed)
	b.open -= d.confirmed
	b.unconfirmed = shown - d.confirmed
	b.announced = min(max(b.announced, shown)-d.confirmed, max(0, b.open))
	return d
}

// release counts what waits for a next scrape.
func (b *balance) release() float64 {
	waiting := b.unconfirmed
	b.open -= waiting
	b.announced -= waiting
	b.unconfirmed = 0
	return waiting
}
