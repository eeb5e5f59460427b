package health

import (
	"slices"
	"sort"
)

// stretch is a period, in Unix nanoseconds.
type stretch struct{ from, to int64 }

func (s stretch) seconds() float64 { return float64(s.to-s.from) / 1e9 }

// stretches are in order, and neither overlap nor touch.
type stretches []stretch

func (list *stretches) add(s stretch) {
	first := sort.Search(len(*list), func(i int) bool { return (*list)[i].to >= s.from })
	last := first
	for ; last < len(*list) && (*list)[last].from <= s.to; last++ {
		s = stretch{min(s.from, (*list)[last].from), max(s.to, (*list)[last].to)}
	}
	*list = slices.Replace(*list, first, last, s)
}

// gaps returns the parts of a stretch that the list does not cover.
func (list stretches) gaps(within stretch) (gaps stretches) {
	for _, s := range append(slices.Clip(list), stretch{within.to, within.to}) {
		if gap := (stretch{within.from, min(s.from, within.to)}); gap.from < gap.to {
			gaps = append(gaps, gap)
		}
		within.from = max(within.from, s.to)
	}
	return gaps
}

func (list *stretches) dropBefore(end int64) {
	*list = slices.DeleteFunc(*list, func(s stretch) bool { return s.to <= end })
}

func (list stretches) save() (saved [][2]int64) {
	for _, s := range list {
		saved = append(saved, [2]int64{s.from, s.to})
	}
	return saved
}

func (list *stretches) restore(saved [][2]int64) {
	for _, s := range saved {
		list.add(stretch{s[0], max(s[0], s[1])})
	}
}
