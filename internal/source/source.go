package source

import (
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Source is what is peculiar to one engine or client library, or to one way of reporting it.
type Source struct {
	// Name is part of an engine's stored identity, so it never changes.
	Name string

	// Gateway is true if the metrics are taken at the client boundary. They serve client.* criteria, and are no engine's.
	Gateway bool
	// CountsAbandoned is true if the engine observes TTFT at the first token and
	// e2e at the finish, and that a request whose client left gets no finish.
	CountsAbandoned bool
	// BehindHTTPCounters is true if the server's HTTP counters take a client that left for a 2xx.
	BehindHTTPCounters bool
	// AbortIsAbandoned is true if the finish reason "abort" is a client that left.
	AbortIsAbandoned bool
	// TokensAtFinish is true if the token counters move only when a request ends.
	TokensAtFinish bool
	// RunningLingers is how long the running gauge may go on showing requests after the last one has ended.
	RunningLingers time.Duration
	// LoadAtFinish is true if the gauges are set only when a request ends, from a step that still holds it, so that running proves nothing.
	LoadAtFinish bool
	// SuccessExcludesAborts is true if aborts have no label, but are left out of the Success counter.
	SuccessExcludesAborts bool
	// AbortsMayBeFinished is true if the histograms have some of the aborted requests, and do not say which.
	AbortsMayBeFinished bool
	// Relayed is true if an agent made the deltas, and cannot say whether one was lost.
	Relayed bool

	// prefixes start the names in metrics.
	prefixes []string
	metrics  []metricName
	Labels   Labels
	// modelNames are the attributes and labels that the source uses in place of gen_ai.request.model.
	modelNames []string

	// declared reads the spans of a source from the configuration, which go by conditions and have no marks.
	declared *declaredSpans
	// marks are span attributes. The source is asked about a span only if it has one of them.
	// Those that vLLM's spans have, and any under gen_ai.request or gen_ai.usage, cannot be marks.
	marks []string
	// readClientSpan reports whether the span is one of this source's, and whether it counts.
	readClientSpan func(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool)
	// refineSpan corrects what was read from a server span's gen_ai.latency.* attributes, and reports whether the span counts.
	refineSpan func(span ptrace.Span, f *spanFields, r *Request) (counts bool)
	// shareID finds the part of an id that a client and an engine have in common, and another that
	// they may have. The id is a response's, or else an engine's own. It returns "" for an id of another form.
	shareID func(id string, ofResponse bool) (shared, otherwise string)

	// readLog is called for text that has the marker, and for a parsed map that has one of the keys, as JSON.
	readLog   func(text string, log *Log) error
	logMarker string
	logKeys   []string
}
