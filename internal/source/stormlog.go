package source

import (
	"cmp"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

const (
	stormlogOK          = "ok"
	stormlogServerUsage = "server_usage"
	// StormlogMeasured is the only phase whose requests count.
	StormlogMeasured = "measured"
	// StormlogCase is the attribute that names the case of a benchmark.
	StormlogCase = "stormlog.case_id"
	// StormlogRequestID is the attribute that holds a request's X-Request-Id.
	StormlogRequestID = "stormlog.x_request_id"
)

var stormlog = &Source{
	Name:           "stormlog",
	marks:          []string{stormlogStatus, StormlogRequestID},
	refineSpan:     refineStormlogServerSpan,
	readClientSpan: readStormlogSpan,
}

const stormlogStatus = "stormlog.request.status"

func readStormlogSpan(span ptrace.Span, _ *spanFields, r *Request) (claimed, counts bool) {
	status, claimed := span.Attributes().Get(stormlogStatus)
	if !claimed || cmp.Or(textAt(span, "stormlog.phase"), StormlogMeasured) != StormlogMeasured {
		return claimed, false
	}
	c := clientFields{
		ttft: numberAt(span, "stormlog.time_to_first_token_seconds").times(1000), e2e: durationOf(span),
		lag:   numberAt(span, "stormlog.dispatch_lag_seconds").times(1000),
		input: numberAt(span, "stormlog.prompt_tokens"), output: numberAt(span, "stormlog.output_tokens"),
		serverCounted: textAt(span, "stormlog.output_token_source") == stormlogServerUsage, succeeded: status.Str() == stormlogOK,
	}
	c.e2eFromIntended = c.e2e.plus(c.lag)
	id := textAt(span, StormlogRequestID)
	*r = Request{Observation: c.observe(), Client: true, ID: id, JoinID: id}
	return true, true
}

// In an artifact, an engine's span comes with the id that the client sent.
func refineStormlogServerSpan(span ptrace.Span, _ *spanFields, r *Request) (counts bool) {
	r.JoinID = cmp.Or(textAt(span, StormlogRequestID), r.JoinID)
	return true
}

// StormlogRequest is an infer.request record of a Stormlog artifact.
type StormlogRequest struct {
	RequestID    string `json:"request_id"`
	XRequestID   string `json:"x_request_id"`
	CaseID       string `json:"case_id"`
	Phase        string `json:"phase"`
	Model        string `json:"model"`
	Status       string `json:"status"`
	StartedAt    Nanos  `json:"started_at_ns"`
	EndedAt      Nanos  `json:"ended_at_ns"`
	IntendedAt   Nanos  `json:"intended_at_ns"`
	DispatchLag  number `json:"dispatch_lag_ms"`
	TTFT         number `json:"ttft_ms"`
	E2E          number `json:"e2e_latency_ms"`
	PromptTokens number `json:"prompt_tokens"`
	OutputTokens number `json:"output_tokens"`
	TokenSource  string `json:"output_token_source"`
}

// Measured reports whether the request counts, and is no warm-up.
func (s *StormlogRequest) Measured() bool { return s.Phase == StormlogMeasured }

// Request returns the client's view of the request.
func (s *StormlogRequest) Request() Request {
	c := clientFields{
		ttft: s.TTFT, e2e: s.E2E, lag: s.DispatchLag, input: s.PromptTokens, output: s.OutputTokens,
		e2eFromIntended: number{float64(s.EndedAt.Value-s.IntendedAt.Value) / 1e6, s.EndedAt.Present && s.IntendedAt.Present},
		serverCounted:   s.TokenSource == stormlogServerUsage, succeeded: s.Status == stormlogOK,
	}
	return Request{
		Observation: c.observe(), Client: true, ID: cmp.Or(s.RequestID, s.XRequestID), JoinID: s.XRequestID,
		Start: s.StartedAt.Value, End: s.EndedAt.Value, Weight: 1,
	}
}
