package eval

import (
	"maps"
	"slices"
	"time"
)

const (
	maxMoments    = 2048
	initialMoment = int64(time.Millisecond)
)

// Moment is what happened in one stretch of time.
type Moment struct {
	// Start is in Unix nanoseconds.
	Start                int64
	Met, Unknown, Missed float64
	// Lost is the requests abandoned or rejected, and Stopped those of them that were stop buttons.
	Lost, Stopped float64
	// Running and Waiting are sums over Samples scrapes.
	Running, Waiting, Samples float64
}

func (m Moment) plus(o Moment) Moment {
	return Moment{
		m.Start, m.Met + o.Met, m.Unknown + o.Unknown, m.Missed + o.Missed, m.Lost + o.Lost, m.Stopped + o.Stopped,
		m.Running + o.Running, m.Waiting + o.Waiting, m.Samples + o.Samples,
	}
}

// Timeline keeps a bounded number of moments, by making them longer as needed.
type Timeline struct {
	width   int64
	moments map[int64]Moment
}

func (t *Timeline) add(m Moment) {
	if m.Start <= 0 {
		return
	}
	if t.moments == nil {
		t.width, t.moments = initialMoment, map[int64]Moment{}
	}
	start := m.Start - m.Start%t.width
	t.moments[start] = t.moments[start].plus(m)
	for len(t.moments) > maxMoments {
		t.width *= 2
		wider := map[int64]Moment{}
		for start, m := range t.moments {
			wider[start-start%t.width] = wider[start-start%t.width].plus(m)
		}
		t.moments = wider
	}
}

// Moments returns those in which anything happened, in order.
func (t *Timeline) Moments() (moments []Moment) {
	for _, start := range slices.Sorted(maps.Keys(t.moments)) {
		moments = append(moments, Moment{Start: start}.plus(t.moments[start]))
	}
	return moments
}

// Bin adds moments up into count stretches of the width, from start on. Those outside go to the nearest.
func Bin(moments []Moment, start, width int64, count int) []Moment {
	bins := make([]Moment, count)
	for i := range bins {
		bins[i].Start = start + int64(i)*width
	}
	for _, m := range moments {
		i := min(max(0, (m.Start-start)/width), int64(count-1))
		bins[i] = bins[i].plus(m)
	}
	return bins
}
