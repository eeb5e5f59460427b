package ledger

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Limits are a policy's limits in seconds. One that is missing, or that grows with a request's length, is infinite.
type Limits [policy.NumKeys]float64

// LimitsOf reads them from a policy.
func LimitsOf(p *policy.Policy) (limits Limits) {
	for key := range limits {
		limits[key] = math.Inf(1)
	}
	for _, c := range p.Criteria {
		if !c.Scales() {
			limits[c.Key] = c.MaxMS / 1000
		}
	}
	return limits
}

// Entry is one engine's part of a scrape.
type Entry struct {
	*scrape.Delta
	Ledger *Engine
	// Ended is what the engine itself has counted.
	Ended Results
	// Left is what the ledger has found beside that.
	Left Leavers
}

// Leavers are the requests that left no span, as of one scrape.
type Leavers struct {
	// Count is the clients that left, those that the engine counts itself included. DrivenAway is a part of it, by policy.
	// The rest are of the kind Others.
	Count      float64
	DrivenAway map[int]float64
	Others     tally.AbandonedKind
	// Refused is the error responses that the engine has not counted.
	Refused float64
	// Watched is true if the scrape had the metrics by which leavers are found.
	Watched bool
	// AtMost is how many may have left this engine in this step, confirmed or not, and Waited how many of those did not leave at once.
	AtMost, Waited float64
	// Unfinished is the requests that ran or began in the step, and that no engine finished or still runs but this one.
	Unfinished float64
}

// served is the requests that the engine saw to an end, with their clients still there.
func (e *Entry) served() float64 { return e.Ended[tally.Finished] + e.Ended[tally.EngineFailed] }

// unfinished is the requests that ran or began in the step, and that the engine did not finish.
func (e *Entry) unfinished() float64 {
	return e.Ledger.lastRunning + e.Gained(source.TTFT) - e.served()
}

// step is the sum of some engines' entries: what happened between two scrapes.
type step struct {
	served, aborted, failed, rejected float64
	running, waiting, held            float64
	firstTokens, ends, responses      histogram.Histogram
	serverErrors                      float64
	restarted, first                  bool
	// tokensStopped is true if no token was made in this step or the one before.
	tokensStopped bool
}

func stepOf(entries ...*Entry) *step {
	s := &step{tokensStopped: true}
	for _, e := range entries {
		s.served += e.served()
		s.aborted += e.Ended[tally.Abandoned]
		s.failed += e.Ended[tally.EngineFailed]
		s.running += e.Level(source.Running)
		s.waiting += e.Level(source.Waiting)
		s.held += e.Held()
		s.firstTokens = s.firstTokens.With(e.Observed(source.TTFT))
		s.ends = s.ends.With(e.Observed(source.E2E))
		s.restarted = s.restarted || e.Restarted()
		s.first = s.first || e.From == 0
		s.tokensStopped = s.tokensStopped && e.Ledger.stepsWithoutTokens > 1
	}
	return s
}

// leaversAfter is a lower bound on the leavers that stayed for longer than a time: the long requests that no finish accounts for.
// A response takes a moment longer than the engine's part of it, so the finishes may be given a margin.
func (s *step) leaversAfter(seconds, margin float64) float64 {
	return max(s.unfinishedResponses(seconds, margin), s.ends.Split(seconds).Fail-s.served)
}

// unfinishedResponses is the same bound by the HTTP server's durations alone.
func (s *step) unfinishedResponses(seconds, margin float64) float64 {
	ends := s.ends.Split(seconds * (1 - margin))
	return max(0, s.responses.Split(seconds).Fail-s.serverErrors-ends.Fail-ends.Unknown)
}
