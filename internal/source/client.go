package source

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

var blankClient = judge.Blank(judge.NotMeasured, judge.NoJoinedSpan)

// clientFields is what a client measured of one request. Times are in milliseconds.
type clientFields struct {
	ttft, e2e number
	// lag is how long after its intended time the request was sent.
	lag, e2eFromIntended number
	input, output        number
	// serverCounted tells that output is the server's count, and not a local tokenizer's.
	serverCounted, succeeded bool
	// proof is what succeeded needs besides. With noProofNeeded, succeeded is taken at its word.
	proof proof
	// finished tells that there is a finish reason. That, or a count of output tokens, proves completion.
	finished bool
}

// proof says what to make of a span that has no error, no finish reason and no output tokens.
type proof uint8

const (
	noProofNeeded proof = iota
	// proofSometimesWritten makes it unknown: the library may leave both off a call that completed.
	proofSometimesWritten
	// proofAlwaysWritten makes it a failure: the call was cut off.
	proofAlwaysWritten
)

func (c *clientFields) observe() judge.Observation {
	o := blankClient
	if o.Success = judge.Failed; c.succeeded {
		o.Success = judge.Succeeded
	}
	o.Values[policy.ClientTTFT] = c.ttft.millis(judge.NoClientTTFT)
	o.Values[policy.ClientE2E] = c.e2e.millis(judge.NoClientE2E)
	o.Values[policy.ClientE2EFromIntended] = c.e2eFromIntended.millis(judge.NoIntendedOrEndTime)
	if o.Values[policy.ClientTTFTFromIntended].Reason = judge.NoClientTTFT; c.ttft.present {
		o.Values[policy.ClientTTFTFromIntended] = c.ttft.plus(c.lag).millis(judge.NoDispatchLag)
	}
	o.InputTokens, _ = c.input.tokens()
	o.OutputTokens, o.HasOutputTokens = c.output.tokens()
	switch tpot := &o.Values[policy.ClientTPOT]; {
	case !c.serverCounted:
		tpot.Reason = judge.TokensNotServerReported
	case !o.HasOutputTokens:
		tpot.Reason = judge.NoOutputTokens
	default:
		*tpot = judge.TPOT(c.ttft.unchecked(judge.NoClientTTFTOrE2E), c.e2e.unchecked(judge.NoClientTTFTOrE2E), o.OutputTokens)
	}
	// A count of 0 proves nothing: some libraries start from it.
	switch {
	case c.proof == noProofNeeded || !c.succeeded || c.finished || o.OutputTokens > 0:
	case c.proof == proofAlwaysWritten:
		o.Success = judge.Failed
	case c.proof == proofSometimesWritten:
		o.DoubtCompletion()
	}
	return o
}

// observeCutOff is for a request that the tool stopped. It did not fail, but the time that it had already taken can miss a limit.
func (c *clientFields) observeCutOff() judge.Observation {
	// Its output is partial, so it gives neither a TPOT nor a limit that grows with the output.
	soFar := clientFields{ttft: c.ttft, e2e: c.e2e, input: c.input}
	if c.output.value == 0 {
		soFar.ttft = c.ttft.or(c.e2e)
	}
	o := soFar.observe()
	o.OutputTokens, _ = c.output.tokens()
	o.DoubtCompletion()
	return o
}

// durationOf returns a span's length in milliseconds.
func durationOf(span ptrace.Span) number {
	start, end := UnixNanos(span.StartTimestamp()), UnixNanos(span.EndTimestamp())
	return number{float64(end-start) / 1e6, start != 0 && end != 0}
}

// untilEvent returns the milliseconds from a span's start to its first event of one of the names.
func untilEvent(span ptrace.Span, names ...string) number {
	for _, event := range span.Events().All() {
		if slices.Contains(names, event.Name()) {
			start, at := UnixNanos(span.StartTimestamp()), UnixNanos(event.Timestamp())
			return number{float64(at-start) / 1e6, start != 0 && at != 0}
		}
	}
	return number{}
}

// setCall makes a request of a library's span. The id is the response's.
func (f *spanFields) setCall(c *clientFields, id string, r *Request) {
	*r = Request{Observation: c.observe(), Client: true, ID: id, Layer: layerOf(f.scopeName()), Library: f.scopeName()}
	r.JoinID, _ = f.catalog.shareID(id, true)
}

// layerOf knows the instrumentation of a provider's SDK by the end of its name.
func layerOf(scope string) Layer {
	for _, sdk := range [...]string{"openai", "openai_v2", "openai.v1", "anthropic"} {
		if strings.HasSuffix(scope, sdk) {
			return SDKLayer
		}
	}
	return FrameworkLayer
}
