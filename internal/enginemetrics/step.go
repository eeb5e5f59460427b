package enginemetrics

import (
	"cmp"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// step is what an engine, or a whole server, has gained since its abandoned requests were last counted.
type step struct {
	sums [source.NumRoles]float64
	// The histograms that show how long requests stayed.
	ttft, e2e, durations []histogram
	ended                [tally.NumResults]float64
	// byTTFT is what the TTFT rule found.
	byTTFT float64
	// restarted tells that the counts began anew, and broken that some cover another stretch of time than the rest.
	restarted, broken bool
	// firstUse tells that a series of responses is new.
	firstUse bool
}

func (s *step) add(gains []gain, ended [tally.NumResults]float64) {
	for _, g := range gains {
		count := g.counts.total()
		switch g.role {
		case source.TTFT:
			s.ttft = append(s.ttft, g.counts)
		case source.E2E:
			s.e2e = append(s.e2e, g.counts)
		case source.HTTPDuration:
			s.durations = append(s.durations, g.counts)
		case source.Answered, source.ServerErrors:
			if g.first { // It appears with its first use. The HTTP rule checks that this is so.
				count, s.firstUse = g.whole.total(), true
			}
		}
		s.sums[g.role] += count
		isBaseline := g.first && count < g.whole.total() && (g.role == source.E2E || g.role == source.Calls)
		s.broken = s.broken || g.broken || isBaseline
	}
	for result, count := range ended {
		s.ended[result] += count
	}
}

func (s *step) merge(other *step) {
	for role, count := range other.sums {
		s.sums[role] += count
	}
	s.add(nil, other.ended)
	s.ttft, s.e2e, s.durations = append(s.ttft, other.ttft...), append(s.e2e, other.e2e...), append(s.durations, other.durations...)
	s.byTTFT += other.byTTFT
	s.restarted, s.broken = s.restarted || other.restarted, s.broken || other.broken
}

// served is the requests that the engine saw to an end, with their clients still there.
func (s *step) served() float64 { return s.ended[tally.Finished] + s.ended[tally.EngineFailed] }

// aborted is the requests that the engine itself reports as left.
func (s *step) aborted() float64 { return s.ended[tally.Abandoned] }

func splitAll(histograms []histogram, limit float64) (sum split) {
	for _, h := range histograms {
		s := h.split(limit)
		sum = split{sum.pass + s.pass, sum.fail + s.fail, sum.unknown + s.unknown, cmp.Or(sum.cut, s.cut)}
	}
	return sum
}
