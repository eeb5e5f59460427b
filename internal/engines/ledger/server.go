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
	// manyQuickErrors is more leavers in a row, with no token made among them, than stop buttons explain.
	manyQuickErrors = 10
)

// Server is the ledger of the HTTP server in front of some engines. The server counts a client that left as a 2xx, so
//
//	2xx responses - calls finished
//
// is the clients that left, queued or not. A call with several prompts is one response and several calls, which makes that only a floor.
//
// A response is early if it is counted while its request is still held, as a background call's is,
// or a stream's that is counted when its headers go out. Such a response is no leaver.
type Server struct {
	// Active is true if the last scrape had the counters.
	Active    bool
	responses balance
	reasons   reasons
	// early is the open responses that were quick enough to be early.
	early float64
	// answersEarly is true once the server is known to give early responses.
	answersEarly bool
	// earlyLead is the long calls that were answered early, less those that were not.
	// A front end that mostly answers early counts its own leavers.
	earlyLead float64
	// heldAtStart is the requests of the first scrape, whose responses may have been counted before it.
	heldAtStart float64
	lastSkew    float64
	// leftSinceToken is the clients that left since the last token.
	leftSinceToken float64
}

// FindLeavers fills in Left for the server's engines, of which there is at least one. others are the scrape's other entries.
// If the scrape has no HTTP counters, each engine goes by its first tokens, and Active is false.
func (v *Server) FindLeavers(d *scrape.Delta, engines, others []*Entry, policies Policies) []tally.Doubt {
	s := stepOf(engines...)
	wasActive := v.Active && !s.restarted
	v.Active = d != nil && d.Has(source.Answered, source.ServerErrors)
	var released float64
	if !wasActive || !v.Active {
		released = v.responses.release()
		v.responses, v.early = balance{}, 0
	}
	if !v.Active {
		for _, e := range engines {
			e.FindLeavers(policies)
		}
		engines[0].Left.Count += released
		// The counters appear with their first use, and the reasons must be up to date by then.
		v.reasons.note(leaving{step: s}, policies)
		return nil
	}
	s.responses = d.Observed(source.HTTPDuration)
	s.serverErrors = d.Gained(source.ServerErrors)
	for _, e := range slices.Concat(engines, others) {
		s.rejected += e.Ended[tally.Rejected]
	}
	found := v.compareCounts(d, s, engines, wasActive)
	v.reasons.note(leaving{step: s, count: found.appeared + s.aborted, countedOnTime: true}, policies)
	v.leftSinceToken += found.appeared
	if !s.tokensStopped {
		v.leftSinceToken = 0
	}
	left := v.leavers(released + found.confirmed + s.aborted)
	left.Refused = found.refused
	left.AtMost = found.atMost + s.aborted
	left.Waited = left.AtMost
	if s.responses != nil {
		left.Waited = min(left.AtMost, s.leaversAfter(quick, quickMargin))
	}
	splitAcrossEngines(left, engines)
	return found.doubts
}

// comparison is what one step's responses show against the engines' calls. refused and atMost are as in Leavers.
type comparison struct {
	departures
	refused, atMost float64
	doubts          []tally.Doubt
}

func (v *Server) compareCounts(d *scrape.Delta, s *step, engines []*Entry, wasActive bool) (c comparison) {
	if !coverSameTime(d, engines, wasActive) {
		if !wasActive {
			v.heldAtStart = s.held
		} else if s.served+d.Gained(source.Answered) > 0 {
			c.doubts = []tally.Doubt{tally.UnmatchedScrapes}
		}
		return c
	}
	areFirstResponses := !wasActive && d.Gained(source.Answered) == d.Total(source.Answered)
	calls := callsOf(engines, areFirstResponses)
	change, refused := unaccountedResponses(d, s, calls)
	c.departures = v.balanceResponses(d, s, change, calls)
	c.refused = refused
	c.atMost = c.rise
	if v.earlyLead <= 0 {
		c.atMost = max(c.rise, change)
	}
	if c.deficit {
		c.doubts = []tally.Doubt{tally.SeveralPrompts}
	}
	return c
}

// coverSameTime reports whether the server's counts and the engines' can be compared.
func coverSameTime(d *scrape.Delta, engines []*Entry, wasActive bool) bool {
	isOutOfStep := func(e *Entry) bool { return e.Misaligned || (wasActive && e.From != d.From) }
	if d.Misaligned || slices.ContainsFunc(engines, isOutOfStep) {
		return false
	}
	if wasActive || d.Has(source.HTTPDuration) || d.Gained(source.Answered) < d.Total(source.Answered) {
		return true
	}
	// The counters have just appeared and count from zero, which is right only if the engines have just begun to serve.
	return !slices.ContainsFunc(engines, func(e *Entry) bool { return e.Total(source.E2E) > e.Gained(source.E2E) })
}

// callsOf returns the calls that the engines finished. It falls back on the e2e histogram, which counts each choice of a call.
// The first responses of a server's life answer all the calls that it has finished.
func callsOf(engines []*Entry, areFirstResponses bool) (calls float64) {
	for _, e := range engines {
		role := source.Calls
		if !e.Has(role) {
			role = source.E2E
		}
		if areFirstResponses {
			calls += e.Total(role)
		} else {
			calls += e.Gained(role)
		}
	}
	return calls
}

// unaccountedResponses returns the responses that nothing accounts for, and the error responses that no engine has counted.
func unaccountedResponses(d *scrape.Delta, s *step, calls float64) (change, refused float64) {
	// A rejection or an engine's error is a 5xx if the call was not streamed, and a 2xx if it was.
	refused = max(0, s.serverErrors-s.rejected-s.failed)
	// An abort that is not among the calls would be found twice.
	uncalledAborts := s.aborted - min(s.aborted, max(0, calls-s.served))
	return d.Gained(source.Answered) + s.serverErrors - refused - s.rejected - calls - uncalledAborts, refused
}

// balanceResponses steps the balance, with allowances for early responses and for counters that are out of step.
func (v *Server) balanceResponses(d *scrape.Delta, s *step, change, calls float64) departures {
	skew := float64(scrape.MinSkew)
	if d.From != 0 && d.At > d.From {
		skew = max(skew, math.Ceil(calls*min(1, float64(skewTime)/float64(d.At-d.From))))
	}
	v.answersEarly = v.answersEarly || slices.ContainsFunc(d.Gains, func(g scrape.Gain) bool { return g.Ending == source.MaybeRunning })
	v.noteEarlyAnswers(s, change, calls)
	if v.answersEarly { // Those held at the first scrape had been answered before it.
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
	if (s.held == 0 && !mayBeEarly) || v.responses.unconfirmed > skew { // There is no need to wait for the next scrape.
		found.confirmed += v.responses.release()
	}
	v.early = max(0, min(v.early, v.responses.open))
	return found
}

// noteEarlyAnswers compares the responses' durations with the calls'. Long calls without long responses were answered early.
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
	left := Leavers{Count: count, DrivenAway: v.reasons.drivenAway(count, v.responses.announced), Others: tally.Stopped, Watched: true}
	if v.leftSinceToken >= manyQuickErrors { // A dead engine's errors inside a 200 look like this too.
		left.Others = tally.Unexplained
	}
	return left
}

// Release counts the leavers that wait for a next scrape, when none will come. deficit is as in departures.
func (v *Server) Release() (left Leavers, deficit bool) {
	return v.leavers(v.responses.release()), v.responses.open < -max(scrape.MinSkew, v.lastSkew)
}
