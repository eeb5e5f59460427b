// Package assess decides how a policy stands: from figures and doubts to a basis, bounds, a gate, a state and their reasons.
// The gauges, the status page and sloctl all show what it says. It has no clock and no input or output.
//
// What is certain lowers both bounds. What is only possible lowers the lower one, so it can stop a pass but never fail one.
package assess

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Evidence is all that is known of one policy's requests over one stretch of time.
type Evidence struct {
	tally.Figures
	// Counts are the Collectors' own, where a server's history has them.
	Counts *Counts
	// IgnoreStopped leaves stop buttons out of both bounds.
	IgnoreStopped bool
	// SharedEngines is true if other groups have the same engines, so their losses may all be this group's, or none.
	SharedEngines bool
	// MaybeLost is how many requests may have left no span, beyond those that the engines count.
	MaybeLost float64
	// MaybeStopped is the same for stop buttons.
	MaybeStopped float64
	// SpansOutside is how many of the requests that the engines count have their span just outside the window.
	SpansOutside float64
	// OtherDoubts join the engines' own: reasons why any number of requests may have gone uncounted.
	OtherDoubts []string
	// Omissions are input that was left out, and may have held misses.
	Omissions []string
	// Mixtures are ways in which good requests may hide bad ones. They do no harm if there is no bad one.
	Mixtures []string
	// Zone is that of the times in its reasons; nil for UTC.
	Zone *time.Location
}

// Losses are the requests that engines count as lost: certain misses, possible ones, and stop buttons.
type Losses struct{ Certain, Unexplained, Stopped float64 }

// LossesOf leaves out the overdue and the turned-away requests, since those are a level and an estimate.
func LossesOf(n tally.Engines) Losses {
	return Losses{
		Certain:     n.With(tally.Rejected) + n.Abandoned(tally.DrivenAway),
		Unexplained: n.Abandoned(tally.Unexplained) + n.Killed(),
		Stopped:     n.Abandoned(tally.Stopped),
	}
}

// losses are the requests that left no span.
type losses struct{ certain, possible float64 }

// losses adds up the lost requests. overdue is those still held past the limits in question.
func (e Evidence) losses(overdue float64) losses {
	lost := losses{certain: overdue, possible: e.maybeLost()}
	if n := e.Engines; n != nil {
		counted := LossesOf(*n)
		lost.certain += counted.Certain
		lost.possible += e.stopped() + counted.Unexplained + n.TurnedAway()
	}
	if e.SharedEngines {
		return losses{possible: lost.certain + lost.possible}
	}
	return lost
}

func (e Evidence) maybeLost() float64 {
	if e.IgnoreStopped {
		return e.MaybeLost
	}
	return e.MaybeLost + e.MaybeStopped
}

// addUnselected assumes that any request which an engine has lost may have been the policy's.
func (e *Evidence) addUnselected(u *tally.Unselected) {
	counted := LossesOf(u.Engines)
	e.MaybeLost = counted.Certain + counted.Unexplained + u.Engines.TurnedAway() + u.Overdue
	e.MaybeStopped = counted.Stopped
	for _, doubt := range u.Engines.Doubts() {
		e.OtherDoubts = append(e.OtherDoubts, doubt.String())
	}
}

// stopped returns the stop buttons that count.
func (e Evidence) stopped() float64 {
	if e.Engines == nil || e.IgnoreStopped {
		return 0
	}
	return e.Engines.Abandoned(tally.Stopped)
}

func (e Evidence) withoutStopButtons() Evidence {
	e.IgnoreStopped = true
	return e
}

// shareOfOffered bounds the share of offered requests that the good ones are, among those that ended and those that were lost.
func (l losses) shareOfOffered(good tally.Bounds, ended float64) tally.Bounds {
	if ended+l.certain == 0 { // What is only possible says nothing either way.
		return tally.Bounds{Upper: 1}
	}
	return tally.Bounds{
		Lower:   min(1, good.Lower/(ended+l.certain+l.possible)),
		Upper:   min(1, good.Upper/(ended+l.certain)),
		NoLower: good.NoLower,
	}
}

// ShareOfOutcomes bounds the share of offered requests that met the policy, from the outcomes of those that ended and of those that were lost.
func ShareOfOutcomes(ended, lost tally.Outcomes, overdue float64) (tally.Bounds, bool) {
	met, unknown := ended[tally.OfferedMet], ended[tally.OfferedUnknown]
	all := met + unknown + ended[tally.OfferedMissed]
	l := losses{certain: lost[tally.OfferedMissed] + overdue, possible: lost[tally.OfferedUnknown] + lost[tally.OfferedStopped]}
	return l.shareOfOffered(tally.Bounds{Lower: met, Upper: met + unknown}, all), all+l.certain > 0
}

// hasLosses includes stop buttons that are ignored, so that a period with nothing else does not read as idle.
func (e Evidence) hasLosses() bool {
	lost := e.losses(e.Now.Overdue)
	return lost.certain+lost.possible > 0 || (e.Engines != nil && e.Engines.With(tally.Abandoned) > 0)
}

// isClients reports whether the figures are a client's own, which has seen every request and needs no scrape.
func (e Evidence) isClients() bool {
	return e.Requests.Columns.Policy.CountsClients() && e.Requests.Total() > 0
}

// Doubts returns the reasons why any number of requests may have gone uncounted.
func (e Evidence) Doubts() (reasons []string) {
	if e.Engines != nil && !e.isClients() {
		for _, doubt := range e.Engines.Doubts() {
			reasons = append(reasons, doubt.String())
		}
	}
	if len(e.Now.MaybeStalled) > 0 && !e.isClients() {
		reasons = append(reasons, "nothing counts the requests that are sent to an engine that may be stalled")
	}
	return distinct(reasons, e.OtherDoubts)
}

func (e Evidence) withDoubts(share tally.Bounds, found bool) (tally.Bounds, bool) {
	share.NoLower = share.NoLower || len(e.Doubts()) > 0
	return share, found
}
