package source

import "go.opentelemetry.io/collector/pdata/pcommon"

// dynamo is the front end of NVIDIA Dynamo. Its workers report as the engines that they run.
var dynamo = &Source{
	Name:     "dynamo",
	Gateway:  true,
	prefixes: []string{"dynamo_frontend_"},
	Labels:   Labels{Model: "model", Variants: []string{"endpoint", "request_type", "status", "error_type"}, EndingOf: endingInDynamo},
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
