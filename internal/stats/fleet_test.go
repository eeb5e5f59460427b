package stats_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/stats"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// simulatedTPOTs returns those of a GPU's requests, in order of arrival. The rate is drawn anew for each spell.
func simulatedTPOTs(seed uint64, spell time.Duration, leastRate, mostRate float64) (tpots []float64) {
	const (
		warmUp = 10 * time.Second
		length = 150 * time.Second
	)
	random := rand.New(rand.NewPCG(seed, 3))
	s := fleetsim.GPU()
	s.Seed = seed
	s.Tracing = fleetsim.NoSpans
	s.Scraping.Interval = time.Minute
	s.Load = nil
	for range length / spell {
		s.Load = append(s.Load, fleetsim.Phase{For: spell, Rate: leastRate + (mostRate-leastRate)*random.Float64()})
	}
	var requests []*fleetsim.Request
	fleetsim.Stream(s, func(fleetsim.Event) {}, func(r *fleetsim.Request) {
		if r.Outcome != fleetsim.Held && r.Outcome != fleetsim.Overdue && r.Arrival > warmUp {
			requests = append(requests, r)
		}
	})
	slices.SortFunc(requests, func(a, b *fleetsim.Request) int { return cmp.Compare(a.Arrival, b.Arrival) })
	for _, r := range requests {
		tpots = append(tpots, (r.End-r.FirstToken).Seconds()/float64(r.OutputTokens-1))
	}
	return tpots
}

// The truth is that of all the runs together.
func TestIntervalsHoldOnABatchingEngine(t *testing.T) {
	for name, draw := range map[string]func(seed uint64) []float64{
		"steady": func(seed uint64) []float64 { return simulatedTPOTs(seed, 150*time.Second, 8, 8) },
		"bursty": func(seed uint64) []float64 { return simulatedTPOTs(seed, 10*time.Second, 2, 16) },
	} {
		var each [][]float64
		for seed := range uint64(runs) {
			each = append(each, draw(seed))
		}
		all := stats.Values(slices.Concat(each...))
		mean := stats.Mean(all).Value
		median := quantile(all, 0.5).Value
		p90 := quantile(all, 0.9).Value
		held := map[string]int{}
		bounded := map[string]int{}
		check := func(figure string, interval stats.Interval, truth float64) {
			if interval.Lower <= truth && truth <= interval.Upper {
				held[figure]++
			}
			if !math.IsInf(interval.Upper, 1) && interval.Upper != 1 {
				bounded[figure]++
			}
		}
		for _, tpots := range each {
			s := stats.Values(tpots)
			check("mean", stats.Mean(s).Interval(confidence), mean)
			check("median", quantile(s, 0.5), median)
			check("p90", quantile(s, 0.9), p90)
			check("share", stats.ShareOf(s.Over(p90)).Interval(confidence), 0.1)
		}
		t.Log(name, "held", held, "bounded", bounded)
		for _, figure := range []string{"mean", "median", "p90"} {
			assert.GreaterOrEqual(t, held[figure], runs*9/10, "%s %s", name, figure)
		}
		assert.GreaterOrEqual(t, held["share"], map[string]int{"steady": 90, "bursty": 80}[name], name)
		assert.GreaterOrEqual(t, bounded["mean"], runs*3/4, "%s: an interval with no end always holds", name)
	}
}
