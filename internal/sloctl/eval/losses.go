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
func (e *Evaluation) LostShare() float64 {
	withSpans, total := tally.Bounds{Lower: 1}, e.Requests.Total()
	if e.Engines != nil {
		if e.Together != nil {
			withSpans, total = e.withAllLost(withSpans), e.mostOffered()
		} else if share, found := e.Engines.ShareOfOffered(e.served()); found {
			withSpans, total = share, e.Engines.Offered()
		}
	}
	return 1 - widened(withSpans, total, e.MaybeLost).Lower
}

// lost returns the requests that the engines show to have left no span.
func (e *Evaluation) lost() float64 {
	return e.Engines.With(tally.Abandoned) + e.Engines.With(tally.Rejected)
}

// mostOffered returns the most requests that the engines show the group to have been offered.
func (e *Evaluation) mostOffered() float64 {
	if e.Together != nil {
		return e.Requests.Total() + e.lost()
	}
	return e.Engines.Offered()
}

// withAllLost makes a share of a group's spans one of its offered requests, where the lost ones may all be its own, or none.
func (e *Evaluation) withAllLost(ofSpans tally.Bounds) tally.Bounds {
	ofSpans.Lower *= min(e.Requests.Total()/e.mostOffered(), 1-e.Engines.OutageShare())
	return ofSpans
}

// withDoubts withholds the lower bound of a share of offered requests, if any number of them may have gone uncounted.
func (e *Evaluation) withDoubts(share tally.Bounds, found bool) (tally.Bounds, bool) {
	share.NoLower = share.NoLower || len(e.Doubts) > 0
	return share, found
}

// served returns the requests that the evaluation has a latency of. A failed one is among the spans, and in no histogram's share.
func (e *Evaluation) served() float64 {
	if e.Population == EngineMetrics {
		return e.Engines.With(tally.Finished)
	}
	return e.Engines.Ended()
}
