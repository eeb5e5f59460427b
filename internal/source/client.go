package source

import (
	"strings"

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
	// serverCounted is true if output is the server's count, and not a local tokenizer's.
	serverCounted, succeeded bool
	// proof is what else a call must show to have succeeded.
	proof proof
	// finished is true if there is a finish reason. That, or a count of output tokens, proves completion.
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
	o.Success = successOf(c.succeeded)
	o.Values[policy.ClientTTFT] = c.ttft.millis(judge.NoClientTTFT)
	o.Values[policy.ClientE2E] = c.e2e.millis(judge.NoClientE2E)
	o.Values[policy.ClientE2EFromIntended] = c.e2eFromIntended.millis(judge.NoIntendedOrEndTime)
	o.Values[policy.ClientTTFTFromIntended].Reason = judge.NoClientTTFT
	if c.ttft.present {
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

func successOf(succeeded bool) judge.Success {
	if succeeded {
		return judge.Succeeded
	}
	return judge.Failed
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
