package source

import (
	"cmp"
	"encoding/json"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

const openInferenceKind = "openinference.span.kind"

var openInference = &Source{
	Name:           "openinference",
	marks:          []string{openInferenceKind},
	readClientSpan: readOpenInferenceSpan,
}

func readOpenInferenceSpan(span ptrace.Span, f *spanFields, r *Request) (claimed, counts bool) {
	if textAt(span, openInferenceKind) != "LLM" || f.hasLatency {
		return false, false
	}
	c := f.openInferenceFields(span)
	f.setCall(&c, cmp.Or(textAt(span, responseID), idOfResponse(textAt(span, "output.value"))), r)
	return true, true
}

// openInferenceFields also names the model.
func (f *spanFields) openInferenceFields(span ptrace.Span) clientFields {
	c := f.genAIFields(span)
	c.ttft = c.ttft.or(untilEvent(span, "First Token Stream Event"))
	c.input = numberAt(span, "llm.token_count.prompt").or(c.input)
	c.output = numberAt(span, "llm.token_count.completion").or(c.output)
	c.readFinish(span, "llm.finish_reason")
	// llm.model_name is the model that answered, if one did. That alone would put failures in a group of their own.
	var asked struct{ Model string }
	_ = json.Unmarshal([]byte(textAt(span, "llm.invocation_parameters")), &asked) // They may be hidden.
	f.setModel(cmp.Or(asked.Model, textAt(span, "llm.model_name")))
	return c
}

// idOfResponse finds the id in a whole response. The output may also be hidden, or be the answer's own text.
func idOfResponse(output string) string {
	var response struct{ ID, Model string }
	if output == "" || output[0] != '{' || json.Unmarshal([]byte(output), &response) != nil || response.Model == "" {
		return ""
	}
	return response.ID
}
