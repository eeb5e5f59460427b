package source

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// dynamo is the front end of NVIDIA Dynamo. Its workers report as the engines that they run.
var dynamo = &Source{
	Name:           "dynamo",
	Gateway:        true,
	marks:          []string{"request.outcome", "ttft_ms", "output_tokens"},
	readClientSpan: readDynamoSpan,
	prefixes:       []string{"dynamo_frontend_"},
	Labels:         Labels{Model: "model", Variants: []string{"endpoint", "request_type", "status", "error_type"}, EndingOf: endingInDynamo},
	metrics: []metricName{
		{role: TTFT, name: "time_to_first_token_seconds"},
		{role: E2E, name: "request_duration_seconds", anyEnding: true},
		{role: Ended, name: "requests", roleOf: roleOfDynamoRequest},
	},
}

func roleOfDynamoRequest(labels pcommon.Map) (Role, bool) {
	switch textOf(labels, "error_type") {
	case "overload", "unavailable":
		return Rejected, true
	default:
		return Ended, true
	}
}

func endingInDynamo(labels pcommon.Map) Ending {
	switch status := textOf(labels, "status"); {
	case status == "cancelled", textOf(labels, "error_type") == "cancelled":
		return ClientLeft
	case status == "", status == "success":
		return Finished
	default:
		return EndedInError
	}
}

func readDynamoSpan(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool) {
	if span.Name() != "http-request" {
		return false, false
	}
	// Its tracing library writes most numbers as text.
	at := func(key string) number { return numberAt(span, key).or(parseNumber(textAt(span, key))) }
	outcome, id := textAt(span, "request.outcome"), textAt(span, "request_id")
	c := clientFields{
		ttft: at("ttft_ms"), e2e: durationOf(span), input: at("input_tokens"), output: at("output_tokens"),
		serverCounted: true, succeeded: !f.showsFailure(span) && (outcome == "" || outcome == "success"),
	}
	*r = Request{Observation: c.observe(), Client: true, ID: id, JoinID: id}
	if mean := at("avg_itl_ms"); mean.present && r.OutputTokens > 1 {
		r.Values[policy.ClientTPOT] = mean.millis(judge.NotMeasured)
	}
	// Older releases give no outcome, and count the tokens of a stream that was left like any other's.
	if c.succeeded && outcome == "" {
		r.DoubtCompletion()
	}
	f.setModel(textAt(span, "model"))
	return true, true
}
