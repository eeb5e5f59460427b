package tally

// Figures is one policy's counts over one stretch of time: a window of the Collector, or a recorded run.
// Every figure that needs both the requests and the engines is worked out here, for live and offline use alike.
type Figures struct {
	Requests Requests
	// Engines is nil without engine metrics.
	Engines *Engines
	// Now is how the engines stood at the end of that time.
	Now Condition
	// Seconds is the time to divide by for a rate; 0 if there is none.
	Seconds float64
}

// Goodput returns the rates of good requests and of their output tokens.
func (f Figures) Goodput() (requests, tokens Bounds, found bool) {
	if f.Seconds < 1e-9 {
		return requests, tokens, false
	}
	return f.Requests.Good().Over(f.Seconds), f.Requests.GoodTokens().Over(f.Seconds), true
}

// OfferedAttainment is the attainment of the spans, scaled down by the requests that left none.
func (f Figures) OfferedAttainment() (Bounds, bool) { return f.ofOffered(f.Requests.Attainment()) }

// OfferedCriterionAttainment is the same for one criterion. A request that left no span passes none.
func (f Figures) OfferedCriterionAttainment(criterion int) (Bounds, bool) {
	return f.ofOffered(f.Requests.CriterionAttainment(criterion))
}

func (f Figures) ofOffered(ofSpans Bounds, found bool) (Bounds, bool) {
	e := f.Engines
	if e == nil || e.Columns.Policy.CountsClients() {
		return Bounds{}, false
	}
	if e.With(Finished) == 0 {
		return e.ShareOfOffered(0)
	}
	withSpans, _ := e.ShareOfOffered(e.Ended())
	return Bounds{ofSpans.Lower * withSpans.Lower, ofSpans.Upper * withSpans.Upper, ofSpans.NoLower}, found
}

// SpanCoverage returns the spans counted for each request that should have left one.
func (f Figures) SpanCoverage() (float64, bool) {
	if f.Engines == nil || f.Engines.Ended() == 0 || f.Engines.Columns.Policy.CountsClients() {
		return 0, false
	}
	return f.Requests.Total() / f.Engines.Ended(), true
}
