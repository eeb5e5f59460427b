package ledger

import (
	"math"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// skewTime is how long a request may be between the engine's counter and the server's.
	skewTime = 100 * time.Millisecond
	// headersTime is the seconds within which a response that does not wait for the model goes out.
	headersTime = 0.25
	// manyQuickErrors is more clients than leave at once in a row by chance, with no token made among them.
	manyQuickErrors = 10
)

// Server is the books of the HTTP server in front of some engines. It takes a client that left for a 2xx, so
//
//	2xx responses - calls finished
//
// is the clients that left, queued or not. A call with several prompts is one response and several calls, which makes that only a floor.
type Server struct {
	// Active tells that the last scrape had the counters.
	Active    bool
	responses balance
	reasons   reasons
	// early is the quick responses whose requests may still be held: a background call, or a stream counted as its headers went out.
	// answersEarly tells that such a request has been seen to finish.
	early        float64
	answersEarly bool
	// earlyLead is above 0 if most long calls were answered early. Such a front end counts its own leavers.
	earlyLead   float64
	heldAtStart float64
	lastSkew    float64
	// sinceToken is the clients that left since the last token.
	sinceToken float64
}

// FindLeavers fills in the entries of the server's engines, of which others are the rest of the scrape.
// It does nothing if the scrape has no HTTP counters, and Active is then false.
func (v *Server) FindLeavers(d *scrape.Delta, engines, others []*Entry, policies Policies) (doubts []tally.Doubt) {
	s := stepOf(engines...)
	wasActive := v.Active && !s.restarted
	var waiting float64
	if v.Active = d != nil && len(engines) > 0 && d.Has(source.Answered, source.ServerErrors); !wasActive || !v.Active {
		waiting = v.responses.release()
		v.responses, v.early = balance{}, 0
	}
	if !v.Active {
		for _, e := range engines {
			e.FindLeavers(policies)
		}
		// The server's books are kept up, for when its counters appear with their first use.
		v.reasons.note(leaving{step: s}, policies)
		if waiting > 0 && len(engines) > 0 {
			engines[0].Left.Count += waiting
		}
		return nil
	}
	s.responses, s.serverErrors = d.Observed(source.HTTPDuration), d.Gained(source.ServerErrors)
	for _, e := range slices.Concat(engines, others) {
		s.rejected += e.Ended[tally.Rejected]
	}
	var found departures
	var refused, atMost float64
	switch calls := callsOf(engines, wasActive); {
	case isMatched(d, engines, wasActive):
		var change float64
		change, refused = changeOf(d, s, calls)
		found = v.balanceResponses(d, s, change, calls)
		if atMost = found.rise; v.earlyLead <= 0 {
			atMost = max(atMost, change)
		}
	case !wasActive:
		v.heldAtStart = s.held
	case s.served+d.Gained(source.Answered) > 0:
		doubts = append(doubts, tally.UnmatchedScrapes)
	}
	if found.deficit {
		doubts = append(doubts, tally.SeveralPrompts)
	}
	v.reasons.note(leaving{step: s, count: found.appeared + s.aborted, onTime: true}, policies)
	if v.sinceToken += found.appeared; !s.frozen {
		v.sinceToken = 0
	}
	left := v.leavers(waiting + found.confirmed + s.aborted)
	left.Refused, left.AtMost = refused, atMost+s.aborted
	if left.Waited = left.AtMost; s.responses != nil {
		left.Waited = min(left.AtMost, s.stayed(quick, quickMargin))
	}
	splitAcrossEngines(left, engines)
	return doubts
}

// isMatched tells that the server's counts and the engines' cover the same time.
func isMatched(d *scrape.Delta, engines []*Entry, wasActive bool) bool {
	if d.Uneven || slices.ContainsFunc(engines, func(e *Entry) bool { return e.Uneven || (wasActive && e.From != d.From) }) {
		return false
	}
	// With no durations to show it, counters that appear are in their first use only if the engines have just begun to serve.
	return wasActive || d.Has(source.HTTPDuration) || d.Gained(source.Answered) < d.Total(source.Answered) ||
		!slices.ContainsFunc(engines, func(e *Entry) bool { return e.Total(source.E2E) > e.Gained(source.E2E) })
}

// callsOf falls back on the e2e histogram, which counts each choice of a call.
// The first responses of a server's life answer all the calls that it has finished.
func callsOf(engines []*Entry, wasActive bool) (calls float64) {
	for _, e := range engines {
		role := source.Calls
		if !e.Has(role) {
			role = source.E2E
		}
		if wasActive {
			calls += e.Gained(role)
		} else {
			calls += e.Total(role)
		}
	}
	return calls
}

// changeOf returns the responses that nothing accounts for, and the error responses that no engine has counted.
func changeOf(d *scrape.Delta, s *step, calls float64) (change, refused float64) {
	// A rejection or an engine's error is a 5xx if the call was not streamed, and a 2xx if it was.
	refused = max(0, s.serverErrors-s.rejected-s.failed)
	// An abort that is not among the calls would be found twice.
	uncalledAborts := s.aborted - min(s.aborted, max(0, calls-s.served))
	return d.Gained(source.Answered) + s.serverErrors - refused - s.rejected - calls - uncalledAborts, refused
}

func (v *Server) balanceResponses(d *scrape.Delta, s *step, change, calls float64) departures {
	skew := float64(scrape.MinSkew)
	if d.From != 0 && d.At > d.From {
		skew = max(skew, math.Ceil(calls*min(1, float64(skewTime)/float64(d.At-d.From))))
	}
	v.answersEarly = v.answersEarly || slices.ContainsFunc(d.Gains, func(g scrape.Gain) bool { return g.Ending == source.MaybeRunning })
	v.noteEarlyAnswers(s, change, calls)
	if v.answersEarly { // Those held at the first look had been answered before it.
		answered := min(v.heldAtStart, max(0, -v.responses.open-change))
		v.heldAtStart -= answered
		change += answered
	}
	held := s.held
	switch {
	case v.answersEarly && v.earlyLead > 0:
		held = v.early
	case v.answersEarly && held > 0: // A request is answered a moment before the gauges show it.
		held += skew
	}
	found := v.responses.step(change, min(v.early, held), max(skew, v.lastSkew))
	v.lastSkew = skew
	mayBeEarly := v.answersEarly || (s.responses.Total() > 0 && s.responses.Split(headersTime).Fail == 0)
	if (s.held == 0 && !mayBeEarly) || v.responses.shown > skew { // There is no need to wait for the next scrape.
		found.confirmed += v.responses.release()
	}
	v.early = max(0, min(v.early, v.responses.open))
	return found
}

func (v *Server) noteEarlyAnswers(s *step, change, calls float64) {
	if s.responses == nil {
		return
	}
	slowResponses := s.responses.Split(headersTime).Fail
	slowCalls := calls - s.ends.Total() + s.ends.Split(headersTime).Fail
	onlyQuick := slowResponses == 0 && s.responses.Total() > 0
	if (onlyQuick && slowCalls > 0) || (v.early > 0 && slowCalls-slowResponses > scrape.MinSkew) {
		v.answersEarly = true
	}
	v.earlyLead += slowCalls - 2*slowResponses
	quickChange := change - s.unfinishedResponses(quick, quickMargin)
	if v.answersEarly {
		v.early = max(0, v.early+quickChange)
	} else { // They would have been among the first to finish.
		v.early = max(0, v.early-calls) + max(0, quickChange)
	}
}

func (v *Server) leavers(count float64) Leavers {
	left := Leavers{Count: count, DrivenAway: v.reasons.drivenAway(count, v.responses.noted), Others: tally.Stopped, Watched: true}
	if v.sinceToken >= manyQuickErrors { // A dead engine's errors inside a 200 look like this too.
		left.Others = tally.Unexplained
	}
	return left
}

// Release counts the leavers that wait for a next scrape, when none will come. It also tells whether a deficit may hide some.
func (v *Server) Release() (left Leavers, deficit bool) {
	return v.leavers(v.responses.release()), v.responses.open < -max(scrape.MinSkew, v.lastSkew)
}

// splitAcrossEngines divides a server's leavers by the engines' queues, and by the first tokens that they did not finish.
func splitAcrossEngines(left Leavers, engines []*Entry) {
	const tieBreak = 1e-3
	weights := make([]float64, len(engines))
	var sum float64
	for i, e := range engines {
		books := e.Books
		running, waiting := e.Level(source.Running), e.Level(source.Waiting)
		unfinished := e.unfinished() - running
		weights[i] = books.lastWaiting + waiting + max(0, unfinished) + tieBreak*(1+running+e.served())
		sum += weights[i]
		left.Unfinished += unfinished
		books.lastRunning, books.lastWaiting = running, waiting
		books.firstTokens, books.reasons, books.unexplained = balance{}, reasons{withToken: running}, 0
	}
	for i, e := range engines {
		share := weights[i] / sum
		if sum -= weights[i]; i == len(engines)-1 {
			share = 1
		}
		own := left
		own.Count, own.Refused, own.DrivenAway = math.Round(left.Count*share), math.Round(left.Refused*share), map[int]float64{}
		own.Unfinished += e.Level(source.Running)
		for p, count := range left.DrivenAway {
			own.DrivenAway[p] = math.Round(count * own.Count / max(1, left.Count))
			left.DrivenAway[p] -= own.DrivenAway[p]
		}
		left.Count -= own.Count
		left.Refused -= own.Refused
		e.Left = own
	}
}
