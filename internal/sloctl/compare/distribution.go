package compare

import (
	"cmp"
	"slices"
	"sort"

	"github.com/otelcol-slo/otelcol-slo/internal/stats"
)

// distribution is a series in rising order.
type distribution []point

// point is a value, and the share of the weight that is up to and including it.
type point struct{ value, reached float32 }

func distributionOf(s stats.Series) distribution {
	d := make(distribution, 0, s.Len)
	var total float64
	for i := range s.Len {
		if value, weight := s.At(i); weight > 0 {
			d = append(d, point{float32(value), float32(weight)})
			total += weight
		}
	}
	slices.SortFunc(d, func(a, b point) int { return cmp.Compare(a.value, b.value) })
	var sum float64
	for i := range d {
		sum += float64(d[i].reached)
		d[i].reached = float32(sum / total)
	}
	return d
}

func (d distribution) rank(share float64) int {
	return sort.Search(len(d)-1, func(i int) bool { return d[i].reached >= float32(share) })
}

func (d distribution) quantile(share float64) float64 { return float64(d[d.rank(share)].value) }

// thinned keeps evenly spaced quantiles, which are all that a chart needs.
func (d distribution) thinned() (few distribution) {
	for i := 0.0; i <= chartSteps && len(d) > 0; i++ {
		few = append(few, point{float32(d.quantile(i / chartSteps)), float32(i / chartSteps)})
	}
	return few
}

// between copies the part that holds the quantiles from one share to another.
func (d distribution) between(from, to float64) distribution {
	return slices.Clone(d[d.rank(from) : d.rank(to)+1])
}
