package eval

import "github.com/otelcol-slo/otelcol-slo/internal/tally"

// Abandoned returns the requests whose clients left, if the scrapes can tell.
func (e *Evaluation) Abandoned() (float64, bool) {
	if e.Engines == nil {
		return 0, false
	}
	count := e.Engines.With(tally.Abandoned)
	return count, count > 0 || e.Engines.Watched()
}

// DrivenAway returns the abandoned requests that the service had certainly failed.
func (e *Evaluation) DrivenAway() (float64, bool) {
	if _, known := e.Abandoned(); !known {
		return 0, false
	}
	return e.Engines.Abandoned(tally.DrivenAway), true
}

// Stopped returns the stop buttons. They are not known where requests were abandoned and nothing tells why.
func (e *Evaluation) Stopped() (float64, bool) {
	if _, known := e.Abandoned(); !known {
		return 0, false
	}
	count := e.Engines.Abandoned(tally.Stopped)
	return count, count > 0 || e.Engines.Abandoned(tally.Unexplained) == 0
}

// OutageSeconds returns the time in which no engine served, if the scrapes can tell.
func (e *Evaluation) OutageSeconds() (float64, bool) {
	if e.Engines == nil {
		return 0, false
	}
	seconds := e.Engines.OutageSeconds()
	return seconds, seconds > 0 || e.followed
}

// LostShare returns the most that the requests with no span may be of all that were offered.
func (e *Evaluation) LostShare() float64 { return e.Evidence().LostShare() }
