package eval

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// tailChance is what a 95% interval leaves out at each end.
const tailChance = 0.025

// Confidence is a 95% interval on a percentile.
type Confidence struct {
	LowerMS, UpperMS float64
	// TooFew tells that the slowest request seen may be under the percentile, so there is no interval.
	TooFew bool
	// NoUpper tells that the interval reaches into the requests that no limit lets pass.
	NoUpper bool
}

// ReachedConfidence returns the interval of Reached, from the ranks between which the percentile lies.
func (e *Evaluation) ReachedConfidence(criterion int) (c Confidence, found bool) {
	share, _, found := e.Reached(criterion)
	if !found || e.independent == nil {
		return c, false
	}
	n := math.Floor(e.independent[criterion] + 1e-6)
	under := distuv.Binomial{N: n, P: min(1, share/(1-e.LostShare()))}
	if math.Pow(under.P, n) > tailChance {
		return Confidence{TooFew: true}, true
	}
	rank := func(chance float64) float64 {
		return float64(sort.Search(int(n), func(k int) bool { return under.CDF(float64(k)) >= chance }))
	}
	c.LowerMS, _ = e.limitForShare(criterion, rank(tailChance)/n)
	upper, bounded := e.limitForShare(criterion, (rank(1-tailChance)+1)/n)
	c.UpperMS, c.NoUpper = upper, !bounded
	return c, true
}

// independentRequests returns how many independent requests would tell as much about a percentile as these do.
// They are fewer where the slow ones come in bursts, or where the weights differ.
func (h *history) independentRequests(kept judgements, order []uint32, criterion int, percentileMS float64) float64 {
	slow, weights := make([]float64, blocks), make([]float64, blocks)
	var allSlow, all, squares float64
	for position, i := range order {
		block, weight := position*blocks/len(order), float64(h.rows[kept.list[i].row].weight)
		weights[block], all, squares = weights[block]+weight, all+weight, squares+weight*weight
		if kept.latencies[criterion][i] > float32(percentileMS) {
			slow[block], allSlow = slow[block]+weight, allSlow+weight
		}
	}
	n, share := all*all/squares, allSlow/all
	for block := range slow {
		slow[block] -= share * weights[block]
	}
	if variance := stat.Variance(slow, nil) * blocks / (all * all); variance > 0 {
		// The variance is itself an estimate, from few blocks.
		caution := distuv.UnitNormal.Quantile(tailChance) / distuv.StudentsT{Sigma: 1, Nu: blocks - 1}.Quantile(tailChance)
		return min(n, share*(1-share)/variance*caution*caution)
	}
	return n
}
