package incidents

import (
	"slices"
	"sort"
	"time"
)

// tick is the shortest cell. All begin and end on its multiples.
const tick = int64(5 * time.Second)

// timeline is cells in order. Time of which nothing is known has none.
type timeline struct {
	// allowed is the share of requests that may miss.
	allowed float64
	// killsAreSure tells that there are spans. In scrapes alone, a replica that drained looks like one that crashed.
	killsAreSure bool
	cells        []*cell
	store        *Store
	// room is how many cells it may have. It never grows, since detail that was dropped does not come back.
	room int
}

func toTick(at int64) int64 { return (at + tick/2) / tick * tick }

// firstAfter returns the position of the first cell that ends after a time.
func (t *timeline) firstAfter(at int64) int {
	return sort.Search(len(t.cells), func(i int) bool { return t.cells[i].end > at })
}

// cover returns the cells from start to end. It makes those that are missing, and cuts those that reach beyond,
// so that what comes out of order keeps its time.
func (t *timeline) cover(start, end int64) []*cell {
	first := t.firstAfter(start)
	if first < len(t.cells) && t.cells[first].start < start {
		t.cut(first, start)
		first++
	}
	next := first
	for at := start; at < end; next++ {
		switch {
		case next == len(t.cells):
			t.cells = append(t.cells, &cell{start: at, end: end})
		case t.cells[next].start > at:
			t.cells = slices.Insert(t.cells, next, &cell{start: at, end: min(end, t.cells[next].start)})
		case t.cells[next].end > end:
			t.cut(next, end)
		}
		at = t.cells[next].end
	}
	return t.cells[first:next]
}

func (t *timeline) cut(i int, at int64) {
	whole := t.cells[i]
	t.cells = slices.Replace(t.cells, i, i+1, whole.piece(whole.start, at), whole.piece(at, whole.end))
}

// spread adds another timeline's cell.
func (t *timeline) spread(other *cell) {
	for _, c := range t.cover(other.start, other.end) {
		c.add(other, c.seconds()/other.seconds())
	}
}

// add spreads what happened between two times evenly over them.
func (t *timeline) add(from, to int64, s *sums, r replica, p part) {
	end := toTick(to)
	start := min(toTick(from), end-tick)
	if start < 0 || end <= 0 { // It has no time, or one beyond all clocks.
		return
	}
	for _, c := range t.cover(start, end) {
		share := float64(c.length()) / float64(end-start)
		if c.sums.add(s, share); r.name != "" {
			c.addPart(r, p, share)
		}
		t.room = min(t.room, t.store.room(len(c.replicas)))
	}
	if len(t.cells) > t.room {
		t.compact(end)
	}
}

// compact frees half of the room. The further a cell is from the edge of a spell, and from the time at which the
// timeline grows, the longer it may be. So a spell keeps its times, and the calm before it some detail, in any period.
func (t *timeline) compact(growsAt int64) {
	edges := []int64{growsAt}
	for _, s := range t.spells() {
		edges = append(edges, t.cells[s.first].start, t.cells[s.last].end)
	}
	slices.Sort(edges)
	for lengthPerDistance := 1.0 / 64; len(t.cells) > t.room/2; lengthPerDistance *= 2 {
		merged := t.cells[:1]
		for _, c := range t.cells[1:] {
			last := merged[len(merged)-1]
			if float64(c.end-last.start) <= lengthPerDistance*float64(distance(edges, last.start, c.end)) {
				last.add(c, 1)
				last.end = c.end
			} else {
				merged = append(merged, c)
			}
		}
		clear(t.cells[len(merged):])
		t.cells = merged
	}
}

// distance is from a stretch of time to the nearest of the edges, which are in order.
func distance(edges []int64, start, end int64) int64 {
	switch next, _ := slices.BinarySearch(edges, start); next {
	case 0:
		return max(0, edges[0]-end)
	case len(edges):
		return start - edges[next-1]
	default:
		return min(start-edges[next-1], max(0, edges[next]-end))
	}
}
