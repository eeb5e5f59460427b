package capacity

import (
	"cmp"
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// mostLostPerSpan keeps memory in proportion to the input, whatever a counter says.
	mostLostPerSpan = 100
	// A loss between scrapes that are further apart than this share of the run is as good as untimed.
	widestScrapeShare = 0.25
)

func lostCount(e *eval.Evaluation) float64 {
	if e.Engines == nil || e.Population != eval.EngineFinished {
		return 0
	}
	return max(0, e.Engines.Offered()-e.Engines.Ended())
}

// lostRequests stands in for the requests that left no span. They end evenly between the scrapes that show
// their loss, and last as long as the median request. It tells whether most of the misses could be timed.
func lostRequests(e *eval.Evaluation, engines []engine) (lost []request, timed bool) {
	count := lostCount(e)
	if count+e.MaybeLost == 0 {
		return nil, true
	}
	length, first, last := medianLength(engines), int64(math.MaxInt64), int64(0)
	for _, own := range engines {
		first, last = min(first, own[0].start), max(last, own[len(own)-1].end)
	}
	var untimed float64
	var owed [judge.NumOutcomes]float64
	spread := func(count float64, outcome judge.Outcome, from, to int64) {
		if e.AllGroups != nil { // They may be another group's.
			outcome = judge.Unknown
		}
		if outcome == judge.Missed && float64(to-from) > widestScrapeShare*float64(last-first) {
			untimed += count
		}
		whole := math.Round(owed[outcome] + count)
		owed[outcome] += count - whole
		for i := 0.5; i < whole; i++ {
			end := from + int64(i/whole*float64(to-from))
			lost = append(lost, request{start: end - length, end: end, outcome: outcome})
		}
	}
	// A stop button is a miss in the lower bound only, as in offered attainment, and so is a client that left for no known reason.
	allStopped, _ := e.Stopped()
	var unexplainedShare float64
	if count > allStopped {
		unexplainedShare = e.Engines.Abandoned(tally.Unexplained) / (count - allStopped)
	}
	spreadLosses := func(count, stopped float64, from, to int64) {
		spread((count-stopped)*(1-unexplainedShare), judge.Missed, from, to)
		spread((count-stopped)*unexplainedShare, judge.Unknown, from, to)
		if !e.IgnoreStopped {
			spread(stopped, judge.Unknown, from, to)
		}
	}
	if e.EngineTimeline == nil {
		spreadLosses(count, allStopped, first, last)
	} else if count > 0 {
		from := first
		for _, m := range e.EngineTimeline.Moments() {
			spreadLosses(m.Lost, m.Stopped, min(from, m.Start), m.Start)
			from = m.Start
		}
	}
	spread(e.MaybeLost, judge.Unknown, first, last)
	return lost, untimed <= count/2
}

// withLost gives each lost request to an engine that took another at about that time, since the scrapes are summed.
func withLost(engines []engine, lost []request) []engine {
	if len(lost) == 0 {
		return engines
	}
	type arrival struct {
		at     int64
		engine int
	}
	var arrivals []arrival
	for i, e := range engines {
		for _, r := range e {
			arrivals = append(arrivals, arrival{r.start, i})
		}
	}
	slices.SortFunc(arrivals, func(a, b arrival) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.engine, b.engine)) })
	for i, r := range lost {
		next, _ := slices.BinarySearchFunc(arrivals, r.start, func(a arrival, at int64) int { return cmp.Compare(a.at, at) })
		to := arrivals[max(0, next-1-i%len(engines))].engine
		engines[to] = append(engines[to], r)
	}
	for _, e := range engines {
		e.sort()
	}
	return engines
}
