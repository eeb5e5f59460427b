package explain

import (
	"cmp"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/stats"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// judgement is how one policy judged a row.
type judgement struct {
	row     uint32
	outcome judge.Outcome
}

// Group is how one policy judged some of a run's requests.
type Group struct {
	run *Run
	// list is in the order of reading, and order has its positions in the order of arrival.
	list  []judgement
	order []uint32
}

// NewGroup returns an empty one.
func (run *Run) NewGroup() *Group { return &Group{run: run} }

// Add takes a request that the run has been given, and tells whether there was room for it.
func (g *Group) Add(j *tally.Judged) (kept bool) {
	if g.run.judgements == MaxRequests {
		g.run.full = true
		return false
	}
	if j.Request.Row == 0 {
		return false
	}
	g.run.judgements++
	g.list = append(g.list, judgement{j.Request.Row, j.Judgement.Outcome})
	return true
}

func (g *Group) rowAt(i uint32) *row { return &g.run.rows[g.list[i].row] }

func (g *Group) byArrival() []uint32 {
	if len(g.order) == len(g.list) {
		return g.order
	}
	g.order = make([]uint32, len(g.list))
	for i := range g.order {
		g.order[i] = uint32(i)
	}
	slices.SortFunc(g.order, func(a, b uint32) int {
		return cmp.Or(cmp.Compare(g.rowAt(a).start, g.rowAt(b).start), cmp.Compare(a, b))
	})
	return g.order
}

// Series takes a value for each request that was kept, and returns them in the order of arrival.
func (g *Group) Series(values []float32) stats.Series {
	order := g.byArrival()
	return stats.Series{Len: len(order), At: func(position int) (value, weight float64) {
		i := order[position]
		return float64(values[i]), float64(g.rowAt(i).weight)
	}}
}
