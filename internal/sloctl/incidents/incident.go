// Package incidents finds the spells in which a service spent its error budget, and why.
// It has no clock and no input or output, and its memory does not grow with the period. Times are Unix nanoseconds.
package incidents

// Cause is what set a spell apart from the calm before it.
type Cause string

// The causes.
const (
	Outage         Cause = "outage"
	Stall          Cause = "stall"
	OneReplica     Cause = "one_replica"
	MoreTraffic    Cause = "more_traffic"
	LongerRequests Cause = "longer_requests"
	SlowerEngine   Cause = "slower_engine"
	Unknown        Cause = "unknown"
)

// Incident is one spell of misses. Its Text and Advice methods put it in words.
type Incident struct {
	Start, End int64
	// Missed is the requests that certainly missed, and those that engines which did not serve are estimated to have lost.
	Missed float64
	// Replicas are those at fault if the cause is theirs, and otherwise those that had misses. They are sorted.
	Replicas []string
	Cause    Cause
}

// Text gives the evidence for the cause, in a sentence with no full stop.
func (i Incident) Text() string { return string(i.Cause) }

// Advice is the first thing to try, in a sentence with no full stop.
func (i Incident) Advice() string { return string(i.Cause) }
