package eval

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// shifts is how many ways the misses are moved through the run, and maxShifted how many of them.
	shifts     = 400
	maxShifted = 4096
)

// cell is the requests of a block that have one code.
type cell struct{ missed, met, misses, requests float64 }

func (c cell) plus(o cell) cell {
	return cell{c.missed + o.missed, c.met + o.met, c.misses + o.misses, c.requests + o.requests}
}

// table has the requests by one attribute's code, and by block. Code 0 is for no value.
type table [maxValues + 1][blocks]cell

func (t *table) sum(from, to int) (byBlock [blocks]cell, total cell) {
	for code := from; code <= to; code++ {
		for b, c := range t[code] {
			byBlock[b], total = byBlock[b].plus(c), total.plus(c)
		}
	}
	return byBlock, total
}

// seen returns the codes of the values that occur, in order.
func (t *table) seen() (codes []int) {
	for code := 1; code < len(t); code++ {
		if _, total := t.sum(code, code); total.requests > 0 {
			codes = append(codes, code)
		}
	}
	return codes
}

// chances are how likely it is that the codes from..to would be this common among the misses by chance, where those from base on count:
// if the requests were independent, and if only the blocks are.
func (t *table) chances(from, to, base int) (oneByOne, byBlock float64) {
	with, totalWith := t.sum(from, to)
	all, total := t.sum(base, maxValues)
	if totalWith.requests == total.requests || total.misses == total.requests || totalWith.misses == 0 {
		return 1, 1
	}
	// Each block's part of the covariance between having the value and missing.
	share, missShare := (totalWith.missed+totalWith.met)/(total.missed+total.met), total.missed/(total.missed+total.met)
	parts := make([]float64, blocks)
	for b := range parts {
		parts[b] = (with[b].missed-share*all[b].missed)*(1-missShare) - (with[b].met-share*all[b].met)*missShare
	}
	mean, variance := stat.MeanVariance(parts, nil)
	if alike := stat.Correlation(parts[1:], parts[:blocks-1], nil); alike > 0 {
		variance *= 1 + alike // A burst may reach into the next block.
	}
	byBlock = distuv.StudentsT{Sigma: 1, Nu: blocks - 1}.Survival(mean / math.Sqrt(max(variance, 1e-12)/blocks))
	// Each of these is at least the exact, hypergeometric tail.
	ofMisses := distuv.Binomial{N: total.misses, P: totalWith.requests / total.requests}.Survival(totalWith.misses - 1)
	ofOthers := distuv.Binomial{N: total.requests - total.misses, P: totalWith.requests / total.requests}.CDF(totalWith.requests - totalWith.misses)
	return min(ofMisses, ofOthers), byBlock
}

// shiftedCodes counts the codes that the misses would have if they all came later, by each of many equal steps round the run.
// That keeps their bursts whole, and breaks any tie to the attribute. The first step is 0.
func shiftedCodes(codes []uint8, misses []int) [][maxValues + 1]float64 {
	shares := make([][maxValues + 1]float64, min(shifts, len(codes)))
	for step := range shares {
		shift := step * len(codes) / len(shares)
		for _, position := range misses {
			shares[step][codes[(position+shift)%len(codes)]]++
		}
	}
	return shares
}

// excess returns, for each shift, how many standard deviations more of the misses have the codes from..to than their share would give.
func excess(shifted [][maxValues + 1]float64, from, to int, share, misses float64) []float64 {
	scores := make([]float64, len(shifted))
	for step := range shifted {
		var with float64
		for _, count := range shifted[step][from : to+1] {
			with += count
		}
		scores[step] = (with - share*misses) / math.Sqrt(misses*share*(1-share))
	}
	return scores
}
