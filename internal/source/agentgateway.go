package source

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Only agentgateway's counter of requests shows errors, and it names no model. So a route stands for all its models.
// Its histogram of TPOT is not read: it divides by all the tokens, which would pass answers that missed.
var agentgateway = &Source{
	Name:           "agentgateway",
	Gateway:        true,
	marks:          []string{operationName, "http.status"},
	readClientSpan: readAgentgatewaySpan,
	prefixes:       []string{"agentgateway_"},
	Labels: Labels{
		Variants: []string{
			"gen_ai_operation_name", "gen_ai_system", "gen_ai_request_model", "gen_ai_response_model", "error_type",
			"backend", "protocol", "method", "status", "reason",
		},
		EndingOf: endingInAgentgateway,
	},
	metrics: []metricName{
		{role: TTFT, name: "gen_ai_server_time_to_first_token"},
		{role: E2E, name: "gen_ai_server_request_duration", anyEnding: true},
		{role: Ended, name: "requests", roleOf: roleOfAgentgatewayRequest},
	},
}

// The counter has tool calls and plain HTTP too.
func roleOfAgentgatewayRequest(labels pcommon.Map) (Role, bool) {
	role := Ended
	if status := textOf(labels, "status"); status == "429" || status == "503" {
		role = Rejected
	}
	return role, textOf(labels, "protocol") == "llm"
}

func endingInAgentgateway(labels pcommon.Map) Ending {
	if textOf(labels, "error_type") != "" || isErrorStatus(textOf(labels, "status")) {
		return EndedInError
	}
	return Finished
}

func readAgentgatewaySpan(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool) {
	if f.scopeName() != "agentgateway" {
		return false, false
	}
	// A request that was refused may have no operation. The spans below a request's are its attempts.
	operation := textAt(span, operationName)
	if isChat := operation == "chat" || (operation == "" && textAt(span, "protocol") == "llm"); !isChat || span.Kind() != ptrace.SpanKindServer {
		return true, false
	}
	status := textAt(span, "http.status")
	c := clientFields{
		ttft: numberAt(span, "agw.ai.time_to_first_token").times(1000), e2e: durationOf(span), input: f.inputTokens, output: f.outputTokens,
		serverCounted: true, succeeded: !f.showsFailure(span) && !isErrorStatus(status), proof: proofSometimesWritten,
	}
	*r = Request{Observation: c.observe(), Client: true}
	return true, true
}

func isErrorStatus(status string) bool { return status != "" && !strings.HasPrefix(status, "2") }
