package explain

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/otelcol-slo/otelcol-slo/internal/stats"
)

const (
	// blocks is how many stretches a run is summed into, so that a candidate costs the same in a run of any length.
	blocks = 128
	// shifts is how many ways the misses are moved through the run, and maxShifted how many of them.
	shifts     = 400
	maxShifted = 4096
)

// cell is the requests of a block that have one code. Missed and met are sums of weights, and misses and requests are plain counts.
type cell struct{ missed, met, misses, requests float64 }

func (c cell) plus(o cell) cell {
	return cell{c.missed + o.missed, c.met + o.met, c.misses + o.misses, c.requests + o.requests}
}

// table has the requests by one attribute's code, and by block. Code 0 is for no value.
type table [maxValues + 1][blocks]cell

func (t *table) sum(from, to int) (byBlock [blocks]cell, total cell) {
	for code := from; code <= to; code++ {
		for b, c := range &t[code] {
			byBlock[b] = byBlock[b].plus(c)
			total = total.plus(c)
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

// chanceOneByOne is how likely it is that the codes from..to would be this common among the misses by chance,
// if the requests were independent. The codes from base on count.
func (t *table) chanceOneByOne(from, to, base int) float64 {
	_, with := t.sum(from, to)
	_, all := t.sum(base, maxValues)
	if with.requests == all.requests || all.misses == all.requests || with.misses == 0 {
		return 1
	}
	// Each of these is at least the exact, hypergeometric tail.
	ofMisses := distuv.Binomial{N: all.misses, P: with.requests / all.requests}.Survival(with.misses - 1)
	ofOthers := distuv.Binomial{N: all.requests - all.misses, P: with.requests / all.requests}.CDF(with.requests - with.misses)
	return min(ofMisses, ofOthers)
}

// chanceWithBursts is as chanceOneByOne, but allows for neighbouring requests being alike.
func (t *table) chanceWithBursts(from, to, base int) float64 {
	with, totalWith := t.sum(from, to)
	all, total := t.sum(base, maxValues)
	share := (totalWith.missed + totalWith.met) / (total.missed + total.met)
	missShare := total.missed / (total.missed + total.met)
	// Each block's part of the covariance between having the value and missing.
	var parts []float64
	for b := range blocks {
		if all[b].requests > 0 {
			parts = append(parts, (with[b].missed-share*all[b].missed)*(1-missShare)-(with[b].met-share*all[b].met)*missShare)
		}
	}
	return stats.Mean(stats.Values(parts)).PValueAbove(0)
}

// chanceOfShift returns the share of the shifts that score at least as high.
func chanceOfShift(scores []float64, score float64) float64 {
	var asHigh float64
	for _, other := range scores {
		if other >= score {
			asHigh++
		}
	}
	return asHigh / float64(len(scores))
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
