package eval

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
)

// InFlight is the number of requests that the engine had when one arrived.
const InFlight = "slo.in_flight"

const (
	// blocks is how many stretches a run is cut into. Neighbouring requests are alike, so the stretches are the evidence.
	blocks = 20
	// falseAlarms is the chance of naming any suspect in vain, by each of two tests. Together they stay under one in twenty.
	falseAlarms = 0.02
	// minDifference keeps a long run from naming what is certain but slight.
	minDifference = 0.05
	maxSuspects   = 5
)

// Suspect is something that the misses had more often than the requests that met the policy.
type Suspect struct {
	Attribute, Value string
	// A range is either AtLeast or Under a number. Both are 0 for an attribute's value.
	AtLeast, Under     int
	OfMisses, OfOthers float64
}

func (s Suspect) difference() float64 { return s.OfMisses - s.OfOthers }

// search tries the candidates of one evaluation.
type search struct {
	*history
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
	oneByOne, byBlock, excess float64
}

// standsOut allows for the number of candidates, and for bursts. The blocks find what holds all through a run,
// such as one bad replica in a rotation. The shifts find what coincides closely with a few bursts.
func (s *search) standsOut(c candidate) bool {
	limit := falseAlarms / float64(len(s.candidates)) // Bonferroni's correction
	tried, asGreat := s.best[:min(shifts, len(s.order))], 0.0
	for _, best := range tried {
		if best >= c.excess {
			asGreat++
		}
	}
	return c.difference() >= minDifference && c.oneByOne <= limit && (c.byBlock <= limit || asGreat <= falseAlarms*float64(len(tried)))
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

func (s *search) try(suspect Suspect, t *table, shifted [][maxValues + 1]float64, from, to, base int) {
	_, with := t.sum(from, to)
	if _, all := t.sum(base, maxValues); with.requests < all.requests {
		suspect.OfMisses, suspect.OfOthers = with.missed/s.total.missed, with.met/s.total.met
		scores := excess(shifted, from, to, with.requests/s.total.requests, float64(len(s.misses)))
		for step, score := range scores {
			s.best[step] = max(s.best[step], score)
		}
		oneByOne, byBlock := t.chances(from, to, base)
		s.candidates = append(s.candidates, candidate{suspect, oneByOne, byBlock, scores[0]})
	}
}

// tryRanges splits the ranges at each boundary. Starts has the least number of each range.
func (s *search) tryRanges(name string, starts []int, code func(row uint32) uint8) {
	t, _ := s.tabulate(code)
	label := func(from, to int) string {
		if to == len(starts) {
			return strconv.Itoa(starts[from-1]) + "+"
		}
		return strconv.Itoa(starts[from-1]) + "-" + strconv.Itoa(starts[to]-1)
	}
	seen, shifted := t.seen(), s.shift(code)
	for i := 1; i < len(seen); i++ {
		least, below, above, most := seen[0], seen[i-1], seen[i], seen[len(seen)-1]
		s.try(Suspect{Attribute: name, Value: label(above, most), AtLeast: starts[above-1]}, t, shifted, above, most, 1)
		if name != InFlight { // Lost requests have no span, so an engine that is losing them looks idle.
			s.try(Suspect{Attribute: name, Value: label(least, below), Under: starts[below]}, t, shifted, least, below, 1)
		}
	}
}

func rangeStarts() (lengths, loads []int) {
	for _, name := range selector.LengthRanges {
		digits, _, _ := strings.Cut(strings.TrimSuffix(name, "+"), "-")
		start, _ := strconv.Atoi(digits)
		lengths = append(lengths, start)
	}
	for i := range maxValues {
		loads = append(loads, 1<<i/2)
	}
	return lengths, loads
}

// suspects returns at most one for each attribute, strongest first. Order lists the judgements by arrival.
func (h *history) suspects(list []judgement, order []uint32) (found []Suspect) {
	s := search{history: h, list: list, order: slices.DeleteFunc(slices.Clone(order), func(i uint32) bool { return list[i].outcome == judge.Unknown })}
	all, _ := s.tabulate(func(uint32) uint8 { return 1 })
	if _, s.total = all.sum(1, 1); s.total.missed == 0 || s.total.met == 0 || s.total.requests < blocks {
		return nil
	}
	every, seen := int(s.total.misses)/maxShifted+1, 0
	for position, i := range s.order {
		if list[i].outcome == judge.Missed {
			if seen++; seen%every == 0 {
				s.misses = append(s.misses, position)
			}
		}
	}
	lengths, loads := rangeStarts()
	s.tryRanges(selector.InputLength, lengths, func(row uint32) uint8 { return h.rows[row].input })
	s.tryRanges(selector.OutputLength, lengths, func(row uint32) uint8 { return h.rows[row].output })
	s.tryRanges(InFlight, loads, func(row uint32) uint8 { return h.rows[row].inFlight })
	for _, name := range slices.Sorted(maps.Keys(h.attributes.columns)) {
		c := h.attributes.columns[name]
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
	slices.SortStableFunc(s.candidates, func(a, b candidate) int { return cmp.Compare(b.difference(), a.difference()) })
	for _, c := range s.candidates {
		named := slices.ContainsFunc(found, func(other Suspect) bool { return other.Attribute == c.Attribute })
		if !named && s.standsOut(c) {
			found = append(found, c.Suspect)
		}
	}
	return found[:min(len(found), maxSuspects)]
}
