package source

import (
	"math"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
)

// Request is an observation, with what identifies it and places it in time.
type Request struct {
	judge.Observation
	// Client tells that a client reported the request, and not an engine.
	Client bool
	// ID is the request id as the reporter wrote it. It need not be unique.
	ID string
	// JoinID is the part of the id that a client and an engine share. An engine's may be read in one other way.
	JoinID, OtherJoinID string
	TraceID             pcommon.TraceID
	SpanID, ParentID    pcommon.SpanID
	// Start and End are Unix nanoseconds; 0 where unknown.
	Start, End int64
	// Weight is how many requests this one stands for after sampling.
	Weight float64
}

// UnixNanos converts a timestamp, which may lie beyond the range of int64.
func UnixNanos(t pcommon.Timestamp) int64 { return int64(min(t, math.MaxInt64)) }
