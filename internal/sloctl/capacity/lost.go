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
	s := standIns{run: extent(engines), length: medianLength(engines), mayBeOthers: e.AllGroups != nil}
	// A stop button is a miss in the lower bound only, as in offered attainment, and so is a client that left for no known reason.
	allStopped, _ := e.Stopped()
	var unexplainedShare float64
	if count > allStopped {
		unexplainedShare = e.Engines.Abandoned(tally.Unexplained) / (count - allStopped)
	}
	addLosses := func(count, stopped float64, during Period) {
		s.add((count-stopped)*(1-unexplainedShare), judge.Missed, during)
		s.add((count-stopped)*unexplainedShare, judge.Unknown, during)
		if !e.IgnoreStopped {
			s.add(stopped, judge.Unknown, during)
		}
	}
	if e.EngineTimeline == nil {
		addLosses(count, allStopped, s.run)
	} else if count > 0 {
		previous := s.run.Start
		for _, m := range e.EngineTimeline.Moments() {
			addLosses(m.Lost, m.Stopped, Period{min(previous, m.Start), m.Start})
			previous = m.Start
		}
	}
	s.add(e.MaybeLost, judge.Unknown, s.run)
	return s.requests, s.untimedMisses <= count/2
}

func extent(engines []engine) Period {
	p := Period{Start: math.MaxInt64}
	for _, e := range engines {
		p.Start = min(p.Start, e.first())
		p.End = max(p.End, e[len(e)-1].end)
	}
	return p
}

// standIns makes requests of one length from counts of lost ones.
type standIns struct {
	run    Period
	length int64
	// mayBeOthers tells that the losses may be another group's, so that their outcome for this one is unknown.
	mayBeOthers bool

	requests      []request
	untimedMisses float64
	// remainders carry the fractions of a request from one count to the next.
	remainders [judge.NumOutcomes]float64
}

// add spreads the requests' ends evenly over a period.
func (s *standIns) add(count float64, outcome judge.Outcome, during Period) {
	if s.mayBeOthers {
		outcome = judge.Unknown
	}
	if outcome == judge.Missed && during.nanoseconds() > widestScrapeShare*s.run.nanoseconds() {
		s.untimedMisses += count
	}
	whole := math.Round(s.remainders[outcome] + count)
	s.remainders[outcome] += count - whole
	for i := 0.5; i < whole; i++ {
		end := during.Start + int64(i/whole*during.nanoseconds())
		s.requests = append(s.requests, request{start: end - s.length, end: end, outcome: outcome})
	}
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
