package source

import "slices"

// Role is what an engine's metric measures.
type Role uint8

// The roles: histograms, then counters, then gauges.
const (
	TTFT Role = iota
	E2E
	Queue
	TPOT
	ITL

	// Success counts finished requests, mostly with a label for the reason.
	Success
	// Ended counts requests that ended in any way.
	Ended
	// Rejected counts requests that got an error for an answer, and are in no other metric or span.
	Rejected

	Running
	Waiting
	Swapped
	KVUsage
	OldestWait
	NumRoles
)

// IsHistogram tells whether the role is a latency.
func (r Role) IsHistogram() bool { return r < Success }

// IsGauge tells whether the role is a level, and not a count.
func (r Role) IsGauge() bool { return r >= Running }

// Part is which piece of a measurement a metric holds.
type Part uint8

// The parts.
const (
	Whole Part = iota
	// Buckets and Count are the halves of a histogram that comes as plain sums.
	Buckets
	Count
	// Created is when the series began; a change means a restart.
	Created
)

// metricName is one row of an engine's table. Of two rows with one role, the first is preferred.
type metricName struct {
	role Role
	name string
	// repeats is how many times the engine records each observation, if more than once.
	repeats float64
}

// Metric is what a metric's name says of it.
type Metric struct {
	Source *Source
	Role   Role
	Part   Part
	// Rank is lower for the preferred of two names for one thing.
	Rank    int
	Repeats float64
}

// spellings lists the names under which a row's parts arrive.
func (row metricName) spellings(dotted bool) map[string]Part {
	switch {
	case row.role.IsGauge(), dotted && !row.role.IsHistogram():
		return map[string]Part{row.name: Whole}
	case dotted:
		return map[string]Part{row.name: Whole, row.name + ".bucket": Buckets, row.name + ".count": Count}
	case row.role.IsHistogram():
		return map[string]Part{row.name: Whole, row.name + "_created": Created}
	default: // The Prometheus receiver may trim _total.
		return map[string]Part{row.name: Whole, row.name + "_total": Whole, row.name + "_created": Created}
	}
}

// Labels says what the labels of a source's metrics mean. A label that it does not list tells engines apart.
type Labels struct {
	// Reason says how a request ended. It is a variant too.
	Reason string
	// Variants divide one engine's metric into several series.
	Variants []string
	// UpperBound and LowerBound are on the buckets of a histogram that comes as plain sums.
	UpperBound, LowerBound string
	// Ignored are added on the way, and say nothing of the engine.
	Ignored []string
}

// IsVariant tells whether the label divides one engine's metric.
func (l *Labels) IsVariant(key string) bool {
	return key == l.Reason || slices.Contains(l.Variants, key)
}

// NamesEngine tells whether the label tells one engine from another.
func (l *Labels) NamesEngine(key string) bool {
	return !l.IsVariant(key) && key != l.UpperBound && key != l.LowerBound && !slices.Contains(l.Ignored, key)
}
