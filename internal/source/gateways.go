package source

import "go.opentelemetry.io/collector/pdata/pcommon"

// gateways stand between clients and engines, and measure what a client would.
var gateways = []*Source{dynamo, envoyAIGateway, agentgateway, llmD, liteLLM}

// failedIfLabelled is for a gateway that gives one of these labels a value only on the series of its errors.
func failedIfLabelled(keys ...string) func(pcommon.Map) Ending {
	return func(labels pcommon.Map) Ending {
		for _, key := range keys {
			if textOf(labels, key) != "" {
				return EndedInError
			}
		}
		return Finished
	}
}
