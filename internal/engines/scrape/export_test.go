package scrape

// The tests that read a scrape's text are in another package, because its reader depends on this one.

var HashOf = hashOf

func (a *Assembler) SetHeldBuckets(count int) { a.buckets = count }

func (a *Assembler) HeldBuckets() int { return a.buckets }

// Remembered counts the entries of every table.
func (a *Assembler) Remembered() int {
	return len(a.reporters) + len(a.targets) + len(a.waiting) + len(a.fingerprints)
}
