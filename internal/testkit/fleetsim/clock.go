package fleetsim

import (
	"container/heap"
	"time"
)

// clock runs actions in the order of their times, and those of one time in the order given.
type clock struct {
	now       time.Duration
	scheduled int
	agenda    agenda
}

type action struct {
	at    time.Duration
	order int
	do    func()
}

func (c *clock) after(delay time.Duration, do func()) {
	c.scheduled++
	heap.Push(&c.agenda, &action{c.now + delay, c.scheduled, do})
}

func (c *clock) runUntil(end time.Duration) {
	for len(c.agenda) > 0 && c.agenda[0].at <= end {
		next := heap.Pop(&c.agenda).(*action)
		c.now = next.at
		next.do()
	}
	c.now = end
}

type agenda []*action

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(x any)   { *a = append(*a, x.(*action)) }

func (a agenda) Less(i, j int) bool {
	if a[i].at != a[j].at {
		return a[i].at < a[j].at
	}
	return a[i].order < a[j].order
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
