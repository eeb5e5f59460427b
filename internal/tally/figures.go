package tally

// Figures is one policy's counts over one stretch of time: a window of the Collector, or a recorded run.
type Figures struct {
	Requests Requests
	// Engines is nil without engine metrics.
	Engines *Engines
	// Now is how the engines stood at the end of that time.
	Now Condition
	// SplitLegs is true if both legs of a request were seen while prefill is not set, so that requests count twice.
	SplitLegs bool
	// Seconds is the time to divide by for a rate; 0 if there is none.
	Seconds float64
}

// Goodput returns the rates of good requests and of their output tokens.
func (f Figures) Goodput() (requests, tokens Bounds, found bool) {
	if f.Seconds < 1e-9 {
		return requests, tokens, false
	}
	return f.Requests.Good().dividedBy(f.Seconds), f.Requests.GoodTokens().dividedBy(f.Seconds), true
}

// SpanCoverage returns the spans counted for each request that should have left one.
func (f Figures) SpanCoverage() (float64, bool) {
	if f.Engines == nil || f.Engines.Ended() == 0 || f.Engines.Columns.Policy.CountsClients() {
		return 0, false
	}
	return f.Requests.Total() / f.Engines.Ended(), true
}
