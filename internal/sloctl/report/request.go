package report

import (
	"cmp"
	"io"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

type requestJSON struct {
	ID           *string              `json:"id"`
	Policy       string               `json:"policy"`
	Verdict      string               `json:"verdict"`
	Outcome      string               `json:"outcome"`
	Cause        *string              `json:"cause"`
	Criteria     map[string]valueJSON `json:"criteria"`
	End          *int64               `json:"ended_at_ns"`
	TraceID      *string              `json:"trace_id"`
	InputTokens  *float64             `json:"input_tokens"`
	OutputTokens *float64             `json:"output_tokens"`
}

type valueJSON struct {
	Outcome string   `json:"outcome"`
	ValueMS *float64 `json:"value_ms"`
	MaxMS   float64  `json:"max_ms"`
	Reason  *string  `json:"reason"`
}

// Request writes one judgement as a line of JSON.
func Request(w io.Writer, p *policy.Policy, j *tally.Judged) error {
	id := cmp.Or(j.Request.ID, j.Request.SpanID.String())
	out := requestJSON{
		ID: known(id, id != ""), Policy: p.Name, Verdict: j.Judgement.Verdict.String(), Outcome: j.Judgement.Outcome.String(),
		Cause: known(j.Judgement.Cause.String(), j.Judgement.Outcome == judge.Missed), Criteria: map[string]valueJSON{},
		End: known(j.Request.End, j.Request.End > 0), TraceID: known(j.Request.TraceID.String(), !j.Request.TraceID.IsEmpty()),
		InputTokens: known(j.Request.InputTokens, j.Request.InputTokens > 0), OutputTokens: known(j.Request.OutputTokens, j.Request.HasOutputTokens),
	}
	for _, c := range p.Criteria {
		v := j.Request.Values[c.Key]
		outcome, reason := judge.Criterion(&c, &j.Request.Observation)
		limit, _ := judge.Limit(&c, &j.Request.Observation)
		out.Criteria[c.Key.String()] = valueJSON{outcome.String(), known(v.MS, v.Known() || outcome == judge.Fail), limit, known(reason.String(), reason != judge.Measured)}
	}
	return writeLine(w, out)
}
