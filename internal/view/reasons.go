package view

import "github.com/otelcol-slo/otelcol-slo/internal/slo/judge"

var reasonWords = [judge.NumReasons]string{
	judge.Measured:                "it was measured",
	judge.AtMostOneOutputToken:    "the answers have at most one token",
	judge.NegativeValue:           "its values are negative",
	judge.NonFiniteValue:          "its values are not finite numbers",
	judge.NotMeasured:             "the source does not measure it",
	judge.AggregateOnly:           "only the engine's histograms have it",
	judge.MissingTTFT:             "the spans lack gen_ai.latency.time_to_first_token",
	judge.MissingE2E:              "the spans lack gen_ai.latency.e2e",
	judge.MissingQueue:            "the spans lack gen_ai.latency.time_in_queue",
	judge.MissingOutputTokens:     "the spans lack gen_ai.usage.completion_tokens",
	judge.ClientBoundary:          "only a client can measure it",
	judge.NoClientTTFT:            "the client did not time the first token",
	judge.NoClientE2E:             "the client did not time the whole answer",
	judge.NoClientTTFTOrE2E:       "the client did not time the first token or the whole answer",
	judge.NoDispatchLag:           "the client did not say how late it sent its requests",
	judge.NoIntendedOrEndTime:     "the client did not say when its requests were due, or ended",
	judge.NoOutputTokens:          "the client did not count the output tokens",
	judge.TokensNotServerReported: "the counts of output tokens are not the server's",
	judge.NoJoinedSpan:            "the client's requests have no span from the engine",
	judge.SeveralSpans:            "the client's requests each have several spans from the engine",
	judge.ConflictingSpans:        "the engine's spans of a request disagree",
	judge.Contradicted:            "the spans' other times contradict it",
	judge.NoCompletion:            "the calls may have been cut off",
	judge.NoTokenCount:            "the requests lack the count of tokens that the limit needs",
	judge.NoPrefillLeg:            "the requests' prefill spans are missing",
}

// Reason says why a criterion has no value, as a clause.
func Reason(r judge.Reason) string { return reasonWords[r] }
