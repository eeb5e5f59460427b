package capacity

import (
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/stats"
)

// verdicts counts requests by their outcome.
type verdicts struct{ met, missed, unknown float64 }

func (v verdicts) known() float64 { return v.met + v.missed }
func (v verdicts) all() float64   { return v.known() + v.unknown }

func (v *verdicts) count(outcome judge.Outcome) {
	switch outcome {
	case judge.Met:
		v.met++
	case judge.Missed:
		v.missed++
	default:
		v.unknown++
	}
}

func (v *verdicts) add(o verdicts) {
	*v = verdicts{v.met + o.met, v.missed + o.missed, v.unknown + o.unknown}
}

// record is the outcomes of some requests, in order of arrival.
type record struct {
	verdicts
	outcomes []judge.Outcome
}

func (r *record) note(outcome judge.Outcome) {
	r.count(outcome)
	r.outcomes = append(r.outcomes, outcome)
}

// shareOf returns the share that has one of the outcomes, with the sample size that their bursts leave.
func (r *record) shareOf(outcomes ...judge.Outcome) stats.Share {
	return stats.ShareOf(stats.Series{Len: len(r.outcomes), At: func(i int) (value, weight float64) {
		if slices.Contains(outcomes, r.outcomes[i]) {
			return 1, 1
		}
		return 0, 1
	}})
}

// Point is the requests that arrived at about one load. Its attainment is a range where verdicts are unknown.
type Point struct{ Load, Requests, Lower, Upper float64 }

func (v verdicts) point(load float64) Point {
	return Point{load, v.all(), v.met / v.all(), (v.met + v.unknown) / v.all()}
}

// risingMissShares fits a share of misses that never falls from one entry to the next (isotonic regression).
// An entry with no known verdict is pooled with its neighbour.
func risingMissShares(byLoad []verdicts) []float64 {
	type pool struct {
		verdicts
		entries int
	}
	var pools []pool
	for _, v := range byLoad {
		p := pool{v, 1}
		for len(pools) > 0 {
			below := pools[len(pools)-1]
			if below.missed*p.known() < p.missed*below.known() {
				break
			}
			p.add(below.verdicts)
			p.entries += below.entries
			pools = pools[:len(pools)-1]
		}
		pools = append(pools, p)
	}
	var shares []float64
	for _, p := range pools {
		shares = append(shares, slices.Repeat([]float64{p.missed / max(1, p.known())}, p.entries)...)
	}
	return shares
}

// byInFlight sorts the requests into equal ranges of the number that they found in flight.
func byInFlight(stretches []stretch) (curve []Point) {
	const points = 12
	most := 0
	for _, s := range stretches {
		for _, r := range s.engine {
			most = max(most, int(r.inFlight))
		}
	}
	var counts [points]verdicts
	var sums [points]float64
	for _, s := range stretches {
		for _, r := range s.engine {
			if i := points * int(r.inFlight) / (most + 1); !r.leftOut {
				counts[i].count(r.outcome)
				sums[i] += float64(r.inFlight)
			}
		}
	}
	for i, v := range counts {
		if v.all() > 0 {
			curve = append(curve, v.point(sums[i]/v.all()))
		}
	}
	return curve
}
