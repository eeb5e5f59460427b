package source

import (
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Role is what an engine's metric measures.
type Role uint8

// The roles: histograms, then counters, then gauges.
const (
	TTFT Role = iota
	E2E
	Queue
	TPOT
	ITL
	// Calls has an observation for each call that the engine finished, however many choices it had.
	Calls
	// HTTPDuration has one for each HTTP request that ended in any way.
	HTTPDuration

	// Success counts finished requests, mostly with a label for the reason.
	Success
	// Ended counts requests that ended in any way.
	Ended
	// Rejected counts requests that got an error for an answer, and are in no other metric or span.
	Rejected
	// Aborted counts aborts, each of which may be among the finished requests too.
	Aborted

	// Answered and ServerErrors count the 2xx and 5xx responses on the routes that run a model.
	Answered
	ServerErrors
	PromptTokens
	GeneratedTokens
	// Preemptions counts the times that a request gave up its room in the KV cache. It only explains misses.
	Preemptions
	Running
	Waiting
	// Deferred is the part of Waiting that waits for something outside the engine.
	Deferred
	Swapped
	KVUsage
	OldestWait
	// Up is the scraper's metric of whether the target answered.
	Up
	NumRoles
)

// IsHistogram reports whether the role comes as a histogram.
func (r Role) IsHistogram() bool { return r < Success }

// IsGauge reports whether the role is a level, and not a count.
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
	// perSecond is how many of a histogram's units make a second, if it is not in seconds.
	perSecond float64
	// roleOf, if set, gives each point's role from its labels, or false for a point that is not read.
	roleOf func(labels pcommon.Map) (Role, bool)
	// anyEnding is true if a histogram has failed requests too, and no label for them.
	anyEnding bool
}

// Metric is what a metric's name says of it.
type Metric struct {
	Source *Source
	Role   Role
	Part   Part
	// Rank is lower for the preferred of two names for one thing. It is stored, so a new name goes after the others of its role.
	Rank               int
	Repeats, PerSecond float64
	// Shared is true if other programs have the name too, so that it is read only beside an engine's own metrics.
	Shared bool
	// AnyEnding is true if the histogram has failed requests too and no label for them, so that it cannot count those that finished.
	AnyEnding bool

	roleOf func(labels pcommon.Map) (Role, bool)
	// next is what the name means to the next source that has it.
	next *Metric
}

// RoleOf returns the role of one of the metric's points, or false if that is not read.
func (m *Metric) RoleOf(labels pcommon.Map) (Role, bool) {
	if m.roleOf == nil {
		return m.Role, true
	}
	return m.roleOf(labels)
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

// Ending is how the requests of a series ended.
type Ending uint8

// The endings.
const (
	Finished Ending = iota
	EndedInError
	ClientLeft
	// MaybeRunning is a response that may have gone out before its request ended.
	MaybeRunning
)

// EndingOf reads it from a point's labels.
func (s *Source) EndingOf(labels pcommon.Map) Ending {
	if s.Labels.EndingOf != nil {
		return s.Labels.EndingOf(labels)
	}
	switch reason := textOf(labels, s.Labels.Reason); {
	case s.AbortIsAbandoned && reason == "abort":
		return ClientLeft
	case isFailure(reason):
		return EndedInError
	default:
		return Finished
	}
}

// Labels says what the labels of a source's metrics mean. A label that it does not list tells engines apart.
type Labels struct {
	// Reason says how a request ended. It is a variant too.
	Reason string
	// EndingOf, if set, says so in its place. The labels that it reads must be among the variants.
	EndingOf func(labels pcommon.Map) Ending
	// Model names the model, where that label is too common a word to be looked for everywhere.
	Model string
	// Variants divide one engine's metric into several series.
	Variants []string
	// UpperBound and LowerBound are on the buckets of a histogram that comes as plain sums.
	UpperBound, LowerBound string
	// Ignored are added on the way, and say nothing of the engine.
	Ignored []string

	// owns, if set, tells the source's series from another program's of the same name.
	owns func(scope string, labels pcommon.Map) bool
	// signs are metrics that only this source has. One must be in the scrape, for a source that its labels do not identify.
	signs []string
}

// Owns reports whether a series with one of the source's names is the source's. The scope is the instrumentation's name.
func (l *Labels) Owns(scope string, labels pcommon.Map) bool {
	return l.owns == nil || l.owns(scope, labels)
}

// IsVariant reports whether the label divides one engine's metric.
func (l *Labels) IsVariant(key string) bool {
	return key == l.Reason || slices.Contains(l.Variants, key)
}

// NamesEngine reports whether the label tells one engine from another.
func (l *Labels) NamesEngine(key string) bool {
	return !l.IsVariant(key) && key != l.UpperBound && key != l.LowerBound && !slices.Contains(l.Ignored, key)
}

var roleNames = [NumRoles]string{
	TTFT: "ttft", E2E: "e2e", Queue: "queue", TPOT: "tpot", ITL: "itl", Calls: "calls", HTTPDuration: "http_duration",
	Success: "success", Ended: "ended", Rejected: "rejected", Aborted: "aborted", Answered: "answered", ServerErrors: "server_errors",
	PromptTokens: "prompt_tokens", GeneratedTokens: "generated_tokens", Preemptions: "preemptions",
	Running: "running", Waiting: "waiting", Deferred: "deferred", Swapped: "swapped", KVUsage: "kv_usage", OldestWait: "oldest_wait", Up: "up",
}

// String returns the name under which the role is stored, which therefore never changes.
func (r Role) String() string { return roleNames[r] }

// ParseRole returns the role of that name.
func ParseRole(name string) (Role, bool) {
	i := slices.Index(roleNames[:], name)
	return Role(max(0, i)), i >= 0
}
