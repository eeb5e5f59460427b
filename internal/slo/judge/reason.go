package judge

import (
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// Reason says why a criterion has no value.
type Reason uint8

// The reasons. Measured is the absence of one.
const (
	Measured Reason = iota
	AtMostOneOutputToken
	NegativeValue
	NonFiniteValue
	NotMeasured
	AggregateOnly
	MissingTTFT
	MissingE2E
	MissingQueue
	MissingOutputTokens
	ClientBoundary
	NoClientTTFT
	NoClientE2E
	NoClientTTFTOrE2E
	NoDispatchLag
	NoIntendedOrEndTime
	NoOutputTokens
	TokensNotServerReported
	NoJoinedSpan
	SeveralSpans
	ConflictingSpans
	Contradicted
	// NoCompletion marks a call that may have been cut off. Its value can fail a limit, but never pass one.
	NoCompletion
	NoTokenCount
	// NoPrefillLeg marks a decode leg alone. Its value too can only fail a limit.
	NoPrefillLeg
	NumReasons
)

var reasonNames = [NumReasons]string{
	NoTokenCount:            "no_token_count",
	AtMostOneOutputToken:    "at_most_one_output_token",
	NegativeValue:           "negative_value",
	NonFiniteValue:          "non_finite_value",
	NotMeasured:             "not_measured",
	AggregateOnly:           "aggregate_only",
	MissingTTFT:             "span_attribute_missing:gen_ai.latency.time_to_first_token",
	MissingE2E:              "span_attribute_missing:gen_ai.latency.e2e",
	MissingQueue:            "span_attribute_missing:gen_ai.latency.time_in_queue",
	MissingOutputTokens:     "span_attribute_missing:gen_ai.usage.completion_tokens",
	ClientBoundary:          "client_boundary",
	NoClientTTFT:            "no_client_ttft",
	NoClientE2E:             "no_client_e2e",
	NoClientTTFTOrE2E:       "no_client_ttft_or_e2e",
	NoDispatchLag:           "no_dispatch_lag",
	NoIntendedOrEndTime:     "no_intended_or_end_time",
	NoOutputTokens:          "no_output_tokens",
	TokensNotServerReported: "output_tokens_not_server_reported",
	NoJoinedSpan:            "no_joined_span",
	SeveralSpans:            "several_spans",
	ConflictingSpans:        "conflicting_spans",
	Contradicted:            "contradicted_value",
	NoPrefillLeg:            "no_prefill_leg",
	NoCompletion:            "no_completion",
}

func (r Reason) String() string { return reasonNames[r] }

// isAtLeast reports whether there is a value, and that the true one is no less.
func (r Reason) isAtLeast() bool { return r == NoCompletion || r == NoPrefillLeg }

var reasonsByKey = [policy.NumKeys][]Reason{
	policy.ClientE2E:              {NoClientE2E},
	policy.ClientE2EFromIntended:  {NoIntendedOrEndTime},
	policy.ClientTPOT:             {NoClientTTFTOrE2E, NoOutputTokens, TokensNotServerReported, NotMeasured},
	policy.ClientTTFT:             {NoClientTTFT},
	policy.ClientTTFTFromIntended: {NoClientTTFT, NoDispatchLag},
	policy.ServerE2E:              {MissingE2E, NotMeasured, Contradicted},
	policy.ServerQueue:            {MissingQueue, NotMeasured},
	policy.ServerTPOT:             {MissingOutputTokens, MissingE2E, MissingTTFT, NotMeasured, AggregateOnly, Contradicted},
	policy.ServerTTFT:             {MissingTTFT, NotMeasured, Contradicted},
}

// PossibleReasons lists why key can be unknown for a request that p counts,
// so that each of those counters can start at zero.
func PossibleReasons(p *policy.Policy, key policy.Key) []Reason {
	if key == policy.ServerITL {
		return []Reason{AggregateOnly}
	}
	reasons := append([]Reason{NegativeValue, NonFiniteValue}, reasonsByKey[key]...)
	if key.IsClient() {
		reasons = append(reasons, NoCompletion)
	}
	if p.CountsClients() && !key.IsClient() {
		reasons = append(reasons, NoJoinedSpan, SeveralSpans, ConflictingSpans)
	}
	if slices.ContainsFunc(p.Criteria, func(c policy.Criterion) bool { return c.Key == key && c.Scales() }) {
		reasons = append(reasons, NoTokenCount)
	}
	return reasons
}
