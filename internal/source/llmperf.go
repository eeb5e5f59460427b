package source

import (
	"errors"
	"strconv"
)

// ErrLLMPerfSummary is why LLMPerf's other file cannot be judged.
var ErrLLMPerfSummary = &SummaryError{Fix: "give the _individual_responses.json file that LLMPerf writes to its --results-dir"}

// LLMPerfRecord is one request in LLMPerf's individual responses. Times are in seconds, and 0 if not measured.
type LLMPerfRecord struct {
	// ErrorCode is an HTTP status, -1, or whatever the server put in its error.
	ErrorCode    any    `json:"error_code"`
	ErrorMessage string `json:"error_msg"`
	TTFT         number `json:"ttft_s"`
	E2E          number `json:"end_to_end_latency_s"`
	// A Llama tokenizer makes both counts, whatever the model.
	InputTokens  number `json:"number_input_tokens"`
	OutputTokens number `json:"number_output_tokens"`
}

// Request returns the client's view of the request, whose id is its place in the file.
func (l *LLMPerfRecord) Request(index int) (*Request, error) {
	failed := l.ErrorCode != nil || l.ErrorMessage != ""
	if !failed && !l.OutputTokens.present {
		return nil, errors.New("this LLMPerf record needs a number in number_output_tokens")
	}
	answered := l.TTFT.value > 0 || l.OutputTokens.value > 1 // The tokenizer finds one token in empty text.
	c := clientFields{
		ttft: l.TTFT.nonZero().times(1000), e2e: l.E2E.nonZero().times(1000), input: l.InputTokens, output: l.OutputTokens,
		succeeded: !failed && answered,
	}
	return &Request{Observation: c.observe(), Client: true, ID: strconv.Itoa(index), Weight: 1}, nil
}
