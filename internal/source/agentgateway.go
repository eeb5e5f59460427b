package source

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Only agentgateway's counter of requests shows errors, and it names no model. So a route stands for all its models.
// Its histogram of TPOT is not read: it divides by all the tokens, which would pass answers that missed.
var agentgateway = &Source{
	Name:     "agentgateway",
	Gateway:  true,
	prefixes: []string{"agentgateway_"},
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
	if status := textOf(labels, "status"); textOf(labels, "error_type") != "" || (status != "" && !strings.HasPrefix(status, "2")) {
		return EndedInError
	}
	return Finished
}
