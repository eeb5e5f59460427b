package incidents

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// spellFactor is how many times the usual share of misses a spell is taken to have.
	spellFactor = 5
	// oddsAgainstChance is how much likelier than chance a spell must be. It is high, since misses come in bursts.
	oddsAgainstChance = 1e5
	// oddsIfOverBudget will do for a spell that alone spends the period's whole budget, as a few misses can in a short run.
	oddsIfOverBudget = 1e3
	// leastAllowed stands in for a target of 1, against which one miss would be infinite evidence.
	leastAllowed = 1e-5
	// usualParts is how many parts a period is cut into. The best shows how many requests miss when nothing is wrong.
	usualParts = 8
	// lull is the longest calm within one spell.
	lull = int64(2 * time.Minute)
	// maxIncidents is how many are kept of one policy's group, if there is room for the cellsPerIncident that keep its times and its cause.
	maxIncidents     = 100
	cellsPerIncident = 40
)

// spell is the positions of its first and last cell.
type spell struct {
	first, last int
	cost        float64
}

// spells returns the costliest, in the order of their times. In a service that always misses too much they are what
// stands out from that, and if nothing does, the whole of it.
func (t *timeline) spells() []spell {
	allowed := max(t.allowed, leastAllowed)
	found := t.spellsAbove(max(allowed, t.usualShare()))
	if len(found) == 0 {
		found = t.spellsAbove(allowed)
	}
	for i, s := range found {
		found[i].cost = sumOf(t.cells[s.first : s.last+1]).cost()
	}
	slices.SortStableFunc(found, func(a, b spell) int { return cmp.Compare(b.cost, a.cost) })
	found = found[:min(len(found), maxIncidents, t.room/cellsPerIncident)]
	slices.SortFunc(found, func(a, b spell) int { return a.first - b.first })
	return found
}

// usualShare is the share of requests that missed in the best part of the period.
func (t *timeline) usualShare() float64 {
	size := sumOf(t.cells).requests() / usualParts
	usual := 1.0
	var part sums
	for _, c := range t.cells {
		if part.add(&c.sums, 1); part.requests() > size {
			usual = min(usual, part.misses()/part.requests())
			part = sums{}
		}
	}
	if usual == 1 { // There is no calm to go by.
		return 0
	}
	return usual
}

func (t *timeline) sureKills(s *sums) float64 {
	if !t.killsAreSure {
		return 0
	}
	return s[killed]
}

// spellsAbove is Page's cumulative sum. Each request adds the log of how much likelier its outcome is in a spell than at
// the usual share, and a spell runs from where the sum leaves zero to its peak. Any usual miss might start a false spell,
// so the odds that it takes grow with their number.
func (t *timeline) spellsAbove(usual float64) (found []spell) {
	inSpell := min(spellFactor*usual, (1+usual)/2)
	perMiss, perOther := math.Log(inSpell/usual), math.Log((1-inSpell)/(1-usual))
	requests := sumOf(t.cells).requests()
	tries := max(1, usual*requests)
	enough, enoughIfOverBudget := math.Log(oddsAgainstChance*tries), math.Log(oddsIfOverBudget*tries)
	isOverBudget := func(s spell) bool {
		all := sumOf(t.cells[s.first : s.last+1])
		return all.misses()+t.sureKills(all) > t.allowed*requests
	}

	var open spell
	var sum, peak float64
	// A stop is an incident of its own, unless misses lead up to it or it follows another.
	standsAlone := func(first int, before spell) bool {
		return t.cells[first].sums.stopped() && !sumOf(t.cells[before.first:before.last+1]).stopped()
	}
	closeSpell := func() {
		switch last := len(found) - 1; {
		case peak < enoughIfOverBudget, peak < enough && !isOverBudget(open):
		case last >= 0 && t.cells[open.first].start-t.cells[found[last].last].end <= lull && !standsAlone(open.first, found[last]):
			found[last].last = open.last
		default:
			found = append(found, open)
		}
		sum, peak = 0, 0
	}
	for i, c := range t.cells {
		weight := perMiss*(c.sums.misses()+t.sureKills(&c.sums)) + perOther*(c.sums.requests()-c.sums.misses())
		if c.sums.stopped() {
			weight = max(weight, enough)
		}
		if sum > 0 && open.last < i-1 && standsAlone(i, open) {
			closeSpell()
		}
		if sum == 0 {
			open.first = i
		}
		if sum += weight; sum > peak {
			peak, open.last = sum, i
		}
		if sum <= 0 || (weight < 0 && c.end-t.cells[open.last].end > lull) {
			closeSpell()
		}
	}
	closeSpell()
	return found
}
