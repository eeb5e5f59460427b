package source

import "fmt"

// BenchRun describes one run of a benchmark tool.
type BenchRun struct {
	Model string
	// Load is the rate and concurrency that the tool was set to, or "" if it does not say.
	Load string
	// Seconds is the run's length as the tool gave it, or 0.
	Seconds float64
	// TimedByRequests is true if the run lasts from its first request's start to its last one's end.
	TimedByRequests bool
}

// SummaryError is a benchmark's result that cannot be judged, as it does not list its requests.
type SummaryError struct {
	// Fix names the tool, and says how to get the requests from it.
	Fix string
	// Listed is how many of the Total requests are there, if the result has a sample of them.
	Listed, Total int
}

func (e *SummaryError) Error() string {
	if e.Listed > 0 {
		return fmt.Sprintf("this benchmark result lists only %d of its %d requests: %s", e.Listed, e.Total, e.Fix)
	}
	return "this benchmark result has no per-request data: " + e.Fix
}
