package eval

import (
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// lack is what keeps an evaluation from having bounds. The zero value is none.
type lack struct {
	// criterion is nil where there are no requests to measure.
	criterion   *policy.Criterion
	code, words string
}

// Unmeasurable is the code, for JSON, of why the evaluation has no bounds, or "" if it has.
func (e *Evaluation) Unmeasurable() string {
	l := e.lack()
	if l.criterion == nil {
		return l.code
	}
	return l.criterion.Key.String() + ": " + l.code
}

// UnmeasurableInWords is Unmeasurable for people.
func (e *Evaluation) UnmeasurableInWords() string {
	l := e.lack()
	if l.criterion == nil {
		return l.words
	}
	return l.criterion.Key.String() + ": " + l.words
}

// Unmeasured returns the criterion that makes the evaluation unmeasurable, or nil.
func (e *Evaluation) Unmeasured() *policy.Criterion { return e.lack().criterion }

func (e *Evaluation) lack() lack {
	if _, found := e.Evidence().Attainment(); found && e.Counts != nil {
		return lack{}
	}
	if e.Population == EngineMetrics {
		return e.lackOfHistograms()
	}
	if e.Requests.Total() == 0 {
		return lack{code: "no_requests", words: "there are no requests"}
	}
	if i, found := e.Requests.Unmeasurable(); found {
		reason := e.Requests.CommonestReason(i)
		return lack{&e.Policy.Criteria[i], reason.String(), view.Reason(reason)}
	}
	return lack{}
}

func (e *Evaluation) lackOfHistograms() lack {
	_, found := e.Evidence().HistogramAttainment()
	if found && e.Engines.With(tally.Finished) == 0 {
		return lack{}
	}
	for i := range e.Policy.Criteria {
		if e.Engines.Observed(i) == 0 {
			return lack{&e.Policy.Criteria[i], "no_observations", "the scrapes have no measurement of it"}
		}
	}
	if !found {
		return lack{code: "no_finished_requests", words: "no request finished"}
	}
	return lack{}
}
