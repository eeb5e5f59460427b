package explain

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/stats"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// These are each test's chance of naming a suspect that is none. Traits, which are lengths and attributes, have two tests,
	// and so has load. The four add up to one in twenty.
	falseAlarmsOfTraits = 0.015
	falseAlarmsOfLoad   = 0.01
	// minDifference keeps a long run from naming what is certain but slight.
	minDifference = 0.05
	maxSuspects   = 5
	// fewestToCompare is how many independent misses, and other requests, it takes for a lack of suspects to mean something.
	fewestToCompare = 10
)

// Findings are what the misses share.
type Findings struct {
	// Suspects are strongest first.
	Suspects []Suspect
	// TooLittleEvidence tells that there is no suspect, in a run that could have hidden a strong one.
	TooLittleEvidence bool
}

// Suspect is something that the misses had more often than the requests that met the policy.
type Suspect struct {
	Attribute, Value string
	// A range is either AtLeast or Under a number. Both are 0 for an attribute's value.
	AtLeast, Under     int
	OfMisses, OfOthers float64
}

func (s Suspect) difference() float64 { return s.OfMisses - s.OfOthers }

// search tries the candidates of one group.
type search struct {
	*Run
	list  []judgement
	order []uint32
	// total is all the requests that met or missed.
	total      cell
	candidates []candidate
	// misses are positions in order, and best is the greatest excess of any candidate at each shift of them.
	misses []int
	best   [shifts]float64
}

type candidate struct {
	Suspect
	// oneByOne and withBursts are its p-values, and excess is its score where the misses are not shifted.
	oneByOne, withBursts, excess float64
}

// standsOut allows for the number of candidates, and for bursts. One test finds what holds all through a run,
// such as one bad replica in a rotation. The shifts find what coincides closely with a few bursts.
func (s *search) standsOut(c candidate) bool {
	limit := falseAlarmsOfTraits / float64(len(s.candidates)) // Bonferroni's correction
	inBursts := chanceOfShift(s.best[:min(shifts, len(s.order))], c.excess) <= falseAlarmsOfTraits
	return c.difference() >= minDifference && c.oneByOne <= limit && (c.withBursts <= limit || inBursts)
}

// tabulate leaves out failed requests that lack the attribute, since the failure may be why they do.
func (s *search) tabulate(code func(row uint32) uint8) (t *table, onlyOfFailures bool) {
	t, onlyOfFailures = &table{}, true
	for position, i := range s.order {
		j := s.list[i]
		r, c := &s.rows[j.row], code(j.row)
		onlyOfFailures = onlyOfFailures && (c == 0 || r.failed)
		switch in := &t[c][position*blocks/len(s.order)]; {
		case c == 0 && r.failed:
		case j.outcome == judge.Missed:
			*in = in.plus(cell{missed: float64(r.weight), misses: 1, requests: 1})
		case j.outcome == judge.Met:
			*in = in.plus(cell{met: float64(r.weight), requests: 1})
		}
	}
	return t, onlyOfFailures
}

func (s *search) shift(code func(row uint32) uint8) [][maxValues + 1]float64 {
	codes := make([]uint8, len(s.order))
	for position, i := range s.order {
		codes[position] = code(s.list[i].row)
	}
	return shiftedCodes(codes, s.misses)
}

// try adds the candidate that has the codes from..to, among the requests with the codes from base on.
func (s *search) try(suspect Suspect, t *table, shifted [][maxValues + 1]float64, from, to, base int) {
	_, with := t.sum(from, to)
	if _, all := t.sum(base, maxValues); with.requests < all.requests {
		suspect.OfMisses, suspect.OfOthers = with.missed/s.total.missed, with.met/s.total.met
		scores := excess(shifted, from, to, with.requests/s.total.requests, float64(len(s.misses)))
		for step, score := range scores {
			s.best[step] = max(s.best[step], score)
		}
		s.candidates = append(s.candidates, candidate{suspect, t.chanceOneByOne(from, to, base), t.chanceWithBursts(from, to, base), scores[0]})
	}
}

// rangeLabel names the ranges from..to. Starts has the least number of each range.
func rangeLabel(starts []int, from, to int) string {
	if to == len(starts) {
		return strconv.Itoa(starts[from-1]) + "+"
	}
	return strconv.Itoa(starts[from-1]) + "-" + strconv.Itoa(starts[to]-1)
}

// tryLengths splits the ranges of lengths at each boundary.
func (s *search) tryLengths(name string, code func(row uint32) uint8) {
	var starts []int
	for _, name := range selector.LengthRanges {
		digits, _, _ := strings.Cut(strings.TrimSuffix(name, "+"), "-")
		start, _ := strconv.Atoi(digits)
		starts = append(starts, start)
	}
	t, _ := s.tabulate(code)
	seen, shifted := t.seen(), s.shift(code)
	for i := 1; i < len(seen); i++ {
		least, below, above, most := seen[0], seen[i-1], seen[i], seen[len(seen)-1]
		s.try(Suspect{Attribute: name, Value: rangeLabel(starts, above, most), AtLeast: starts[above-1]}, t, shifted, above, most, 1)
		s.try(Suspect{Attribute: name, Value: rangeLabel(starts, least, below), Under: starts[below]}, t, shifted, least, below, 1)
	}
}

func (s *search) tryAttributes() {
	for _, name := range slices.Sorted(maps.Keys(s.attributes.columns)) {
		c := s.attributes.columns[name]
		if c == nil {
			continue
		}
		if t, onlyOfFailures := s.tabulate(c.code); !onlyOfFailures {
			shifted := s.shift(c.code)
			for _, code := range t.seen() {
				s.try(Suspect{Attribute: name, Value: c.values[code-1]}, t, shifted, code, code, 0)
			}
		}
	}
}

// traitSuspects returns at most one for each length and attribute.
func (s *search) traitSuspects() (found []Suspect) {
	s.tryLengths(selector.InputLength, func(row uint32) uint8 { return s.rows[row].input })
	s.tryLengths(selector.OutputLength, func(row uint32) uint8 { return s.rows[row].output })
	s.tryAttributes()
	slices.SortStableFunc(s.candidates, func(a, b candidate) int { return strongestFirst(a.Suspect, b.Suspect) })
	for _, c := range s.candidates {
		named := slices.ContainsFunc(found, func(other Suspect) bool { return other.Attribute == c.Attribute })
		if !named && s.standsOut(c) {
			found = append(found, c.Suspect)
		}
	}
	return found
}

func strongestFirst(a, b Suspect) int { return cmp.Compare(b.difference(), a.difference()) }

// at returns the request at a position in the order of arrival.
func (s *search) at(position int) (r *row, missed bool) {
	j := s.list[s.order[position]]
	return &s.rows[j.row], j.outcome == judge.Missed
}

func (s *search) tooLittleEvidence() bool {
	misses := stats.ShareOf(stats.Series{Len: len(s.order), At: func(position int) (float64, float64) {
		r, missed := s.at(position)
		if missed {
			return 1, float64(r.weight)
		}
		return 0, float64(r.weight)
	}})
	return misses.Size.Effective*min(misses.Value, 1-misses.Value) < fewestToCompare
}

// Findings takes the group's counts, which tell what criterion failed most. The gauge may be empty.
func (g *Group) Findings(counts tally.Requests, gauge Gauge) (f Findings) {
	isUnknown := func(i uint32) bool { return g.list[i].outcome == judge.Unknown }
	s := search{Run: g.run, list: g.list, order: slices.DeleteFunc(slices.Clone(g.byArrival()), isUnknown)}
	all, _ := s.tabulate(func(uint32) uint8 { return 1 })
	if _, s.total = all.sum(1, 1); s.total.missed == 0 {
		return f
	}
	if s.total.met == 0 || s.total.requests < 2*fewestToCompare {
		return Findings{TooLittleEvidence: true}
	}
	every, seen := int(s.total.misses)/maxShifted+1, 0
	for position := range s.order {
		if _, missed := s.at(position); missed {
			if seen++; seen%every == 0 {
				s.misses = append(s.misses, position)
			}
		}
	}
	f.Suspects = s.traitSuspects()
	if load, found := s.loadSuspect(loadMeasureFor(counts, gauge)); found {
		f.Suspects = append(f.Suspects, load)
	}
	slices.SortStableFunc(f.Suspects, strongestFirst)
	f.Suspects = f.Suspects[:min(len(f.Suspects), maxSuspects)]
	f.TooLittleEvidence = len(f.Suspects) == 0 && s.tooLittleEvidence()
	return f
}
