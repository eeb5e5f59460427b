package source

import (
	"math"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
)

// Request is an observation, with what identifies it and places it in time.
type Request struct {
	judge.Observation
	// Row is where a reader of files keeps more about the request; 0 for nowhere.
	Row uint32
	// Client is true if a client reported the request, and not an engine.
	Client bool
	// Layer and Library, the name of the instrumentation, are set for a client only.
	Layer   Layer
	Library string
	// ID is the request id as the reporter wrote it. It need not be unique.
	ID string
	// JoinID is the part of the id that a client and an engine share. An engine's may be read in one other way.
	JoinID, OtherJoinID string
	TraceID             pcommon.TraceID
	SpanID, ParentID    pcommon.SpanID
	// Resource is a hash of the resource that reported the request, where ids are wanted.
	Resource uint64
	// Start and End are Unix nanoseconds; 0 where unknown.
	Start, End int64
	// Weight is how many requests this one stands for after sampling.
	Weight float64
}

// Layer says where a client's span stands among others that the same process may make for the call.
type Layer uint8

// The layers. OnlyLayer has no others, and FrameworkLayer is any that is not known to be a provider's SDK.
const (
	OnlyLayer Layer = iota
	SDKLayer
	FrameworkLayer
)

// UnixNanos converts a timestamp, which may lie beyond the range of int64.
func UnixNanos(t pcommon.Timestamp) int64 { return int64(min(t, math.MaxInt64)) }
