package source

import (
	"encoding/json"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

const langfusePrefix = "langfuse.observation."

var langfuse = &Source{
	Name:           "langfuse",
	marks:          []string{langfusePrefix + "type"},
	readClientSpan: readLangfuseSpan,
}

func readLangfuseSpan(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool) {
	if textAt(span, langfusePrefix+"type") != "generation" || f.hasLatency {
		return false, false
	}
	c := f.genAIFields(span)
	c.succeeded = c.succeeded && textAt(span, langfusePrefix+"level") != "ERROR"
	c.ttft = c.ttft.or(langfuseTTFT(span))
	var usage map[string]number
	if json.Unmarshal([]byte(textAt(span, langfusePrefix+"usage_details")), &usage) == nil {
		c.input = c.input.or(langfuseTokens(usage, "input")).or(usage["input_tokens"]).or(usage["prompt_tokens"])
		c.output = c.output.or(langfuseTokens(usage, "output")).or(usage["output_tokens"]).or(usage["completion_tokens"])
	}
	f.setModel(textAt(span, langfusePrefix+"model.name"))
	f.setGenAICall(span, &c, r)
	return true, true
}

// langfuseTokens puts back the details, such as output_reasoning, that the LangChain handler takes out of a count.
// It leaves those of priority in. If the two counts already make the total, nothing was taken out.
func langfuseTokens(usage map[string]number, side string) number {
	tokens := usage[side]
	if usage["input"].plus(usage["output"]) == usage["total"] {
		return tokens
	}
	for key, count := range usage {
		detail, isDetail := strings.CutPrefix(key, side+"_")
		if isDetail && count.present && detail != "tokens" && !strings.Contains(detail, "priority") {
			tokens = tokens.plus(count)
		}
	}
	return tokens
}

// The time may be quoted as JSON. One that is cut to whole seconds would make TTFT look shorter than it was.
func langfuseTTFT(span ptrace.Span) number {
	text := strings.Trim(textAt(span, langfusePrefix+"completion_start_time"), `"`)
	first, err := time.Parse(time.RFC3339Nano, text)
	if err != nil || !strings.Contains(text, ".") || span.StartTimestamp() == 0 {
		return number{}
	}
	return number{float64(first.Sub(span.StartTimestamp().AsTime())) / 1e6, true}
}
