package source

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Source is what is peculiar to one inference server, or to one way of reporting it.
type Source struct {
	// CountsAbandoned tells that the engine observes TTFT at the first token and
	// e2e at the finish, and that a request whose client left gets no finish.
	CountsAbandoned bool
	// SuccessExcludesAborts tells that aborts have no label, but are left out of the Success counter.
	SuccessExcludesAborts bool
	// Relayed tells that an agent made the deltas, and cannot say whether one was lost.
	Relayed bool

	// prefixes start the names in metrics.
	prefixes []string
	metrics  []metricName

	// readClientSpan tells whether the span is one of this system's, and whether it counts.
	readClientSpan func(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool)
	// refineSpan corrects what the convention read, if the span is this engine's. It is
	// called only for spans that have something which vLLM's V1 spans lack.
	refineSpan func(span ptrace.Span, f *spanFields, r *Request)
	// readLog is called for text that has the marker, and for a parsed map that has one of the keys, as JSON.
	readLog   func(text string, log *Log) error
	logMarker string
	logKeys   []string
}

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

var (
	metricsByName = map[string]*Metric{}
	// The engines that have each kind of reader.
	clientReaders, spanRefiners, logReaders []*Source
)

// LookupMetric returns nil for a metric that no engine's table has.
func LookupMetric(name string) *Metric { return metricsByName[name] }

var allPrefixes []string

// IsEngineMetric tells whether text starts as some engine's metrics do, be it one that is read or not.
func IsEngineMetric(text string) bool {
	return slices.ContainsFunc(allPrefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// register adds an engine. Each engine's file calls it once.
func register(engine *Source) {
	if engine.readClientSpan != nil {
		clientReaders = append(clientReaders, engine)
	}
	if engine.refineSpan != nil {
		spanRefiners = append(spanRefiners, engine)
	}
	if engine.readLog != nil {
		logReaders = append(logReaders, engine)
	}
	prefixes := slices.Clone(engine.prefixes)
	for _, prefix := range engine.prefixes {
		// Some exporters escape the colon.
		prefixes = append(prefixes, strings.ReplaceAll(prefix, ":", "_"))
	}
	allPrefixes = append(allPrefixes, prefixes...)
	for rank, row := range engine.metrics {
		for _, prefix := range prefixes {
			for name, part := range row.spellings(strings.HasSuffix(prefix, ".")) {
				metricsByName[prefix+name] = &Metric{engine, row.role, part, rank, max(1, row.repeats)}
			}
		}
	}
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
