package judge

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// Value is a latency in milliseconds, or the reason why there is none.
type Value struct {
	MS     float64
	Reason Reason
}

// Millis makes a Value of a measurement, which may be nonsense.
func Millis(ms float64) Value {
	switch {
	case ms >= 0 && ms <= math.MaxFloat64:
		return Value{MS: ms}
	case ms < 0 && ms >= -math.MaxFloat64:
		return Value{Reason: NegativeValue}
	default:
		return Value{Reason: NonFiniteValue}
	}
}

// Known reports whether there is a usable measurement.
func (v Value) Known() bool { return v.Reason == Measured }

// Since returns v - earlier, or the reason why either is unknown.
func (v Value) Since(earlier Value) Value {
	switch {
	case !v.Known():
		return v
	case !earlier.Known():
		return earlier
	default:
		return Millis(v.MS - earlier.MS)
	}
}

// PerOutputToken spreads the time after the first token over the gaps between tokens.
func (v Value) PerOutputToken(tokens float64) Value {
	switch {
	case tokens <= 1:
		return Value{Reason: AtMostOneOutputToken}
	case !v.Known():
		return v
	default:
		return Millis(v.MS / (tokens - 1))
	}
}

// TPOT is the time per output token of a request whose decoding was not timed by itself.
func TPOT(ttft, e2e Value, outputTokens float64) Value {
	return e2e.Since(ttft).PerOutputToken(outputTokens)
}

// Phase is the length of a stage of serving in milliseconds, or NoPhase.
type Phase float64

// NoPhase marks a stage that the engine did not time.
const NoPhase Phase = -1

// AsPhase returns the measurement as the length of a stage.
func (v Value) AsPhase() Phase {
	if v.Known() {
		return Phase(v.MS)
	}
	return NoPhase
}

// Phases are the stages that an engine timed. They do not overlap.
type Phases struct {
	Queue, Prefill Phase
	// QueueAndPrefill stands for both where an engine times them as one.
	QueueAndPrefill Phase
	// Transfer and LateTransfer are the KV hand-over before and after the first token.
	Transfer, LateTransfer Phase
	Decode                 Phase
}

// NoPhases is the Phases of a request with no stage timed.
var NoPhases = Phases{NoPhase, NoPhase, NoPhase, NoPhase, NoPhase, NoPhase}

// Observation is all that is known of one request.
type Observation struct {
	Values  [policy.NumKeys]Value
	Phases  Phases
	Success Success
	// Token counts are 0 where unknown.
	InputTokens, OutputTokens float64
	// HasOutputTokens tells a count of 0, as of an embedding, from none.
	HasOutputTokens bool
}

// Blank returns an observation in which each boundary's values are unknown for the reason given.
func Blank(client, server Reason) Observation {
	o := Observation{Phases: NoPhases}
	for key := range policy.ClientKeys.All() {
		o.Values[key].Reason = client
	}
	for key := range policy.ServerKeys.All() {
		o.Values[key].Reason = server
	}
	o.Values[policy.ServerITL].Reason = AggregateOnly
	return o
}

// DoubtCompletion marks a call that shows neither an error nor an end. The client's values can then fail a limit, but never pass one.
func (o *Observation) DoubtCompletion() {
	o.Success = Unverified
	for key := range policy.ClientKeys.All() {
		o.Values[key].Reason = NoCompletion
	}
}

// Join adds the engine's view to a client's. Success and tokens stay the
// client's, unless the engine knows of a failure that the client did not see.
func (o *Observation) Join(server *Observation) {
	for key := range policy.ServerKeys.All() {
		o.Values[key] = server.Values[key]
	}
	o.Phases = server.Phases
	if server.Success == Failed {
		o.Success = Failed
	}
}
