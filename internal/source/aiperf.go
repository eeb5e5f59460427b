package source

import (
	"cmp"
	"errors"
	"fmt"
)

// The phases of an AIPerf run. Only the measured one counts.
const (
	AIPerfMeasured = "profiling"
	AIPerfWarmUp   = "warmup"
)

// ErrAIPerfSummary is why AIPerf's aggregated statistics cannot be judged.
var ErrAIPerfSummary = &SummaryError{Fix: "give the profile_export.jsonl file that AIPerf writes with --export-level records"}

// AIPerfRecord is one line of AIPerf's profile_export.jsonl.
type AIPerfRecord struct {
	Metadata struct {
		RequestID string `json:"x_request_id"`
		Start     Nanos  `json:"request_start_ns"`
		End       Nanos  `json:"request_end_ns"`
		Phase     string `json:"benchmark_phase"`
		Cancelled bool   `json:"was_cancelled"`
	} `json:"metadata"`
	Metrics struct {
		TTFT aiperfMetric `json:"time_to_first_token"`
		E2E  aiperfMetric `json:"request_latency"`
		// The lengths may be a local tokenizer's. The usage is always the server's.
		InputLength  aiperfMetric `json:"input_sequence_length"`
		OutputLength aiperfMetric `json:"output_sequence_length"`
		InputUsage   aiperfMetric `json:"usage_prompt_tokens"`
		OutputUsage  aiperfMetric `json:"usage_completion_tokens"`
	} `json:"metrics"`
	Error *struct{} `json:"error"`
}

type aiperfMetric struct {
	Value number `json:"value"`
	Unit  string `json:"unit"`
}

var aiperfMillisPerUnit = map[string]float64{"ns": 1e-6, "us": 1e-3, "ms": 1, "sec": 1000, "s": 1000}

func (m aiperfMetric) millis() (number, error) {
	factor, known := aiperfMillisPerUnit[m.Unit]
	if m.Value.present && !known {
		return number{}, fmt.Errorf("this AIPerf record has a latency in %.20q, which is not ns, us, ms or sec", m.Unit)
	}
	return m.Value.times(factor), nil
}

// Request returns the client's view of the request.
func (a *AIPerfRecord) Request() (*Request, error) {
	m := &a.Metrics
	ttft, ttftErr := m.TTFT.millis()
	e2e, e2eErr := m.E2E.millis()
	if err := cmp.Or(ttftErr, e2eErr); err != nil {
		return nil, err
	}
	succeeded := a.Error == nil && !a.Metadata.Cancelled
	if succeeded && m.E2E.Unit != "" && !e2e.present {
		return nil, errors.New("this AIPerf record needs a number in request_latency")
	}
	c := clientFields{
		ttft: ttft, e2e: e2e, input: m.InputUsage.Value.or(m.InputLength.Value), output: m.OutputUsage.Value.or(m.OutputLength.Value),
		serverCounted: m.OutputUsage.Value.present, succeeded: succeeded,
	}
	return &Request{
		Observation: c.observe(), Client: true, ID: a.Metadata.RequestID,
		Start: a.Metadata.Start.Value, End: a.Metadata.End.Value, Weight: 1,
	}, nil
}
