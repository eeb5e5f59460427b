package eval

import (
	"fmt"
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/explain"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// keptRequests are an evaluation's, until they have been explained.
type keptRequests struct {
	*explain.Group
	// latencies has a list for each criterion, with the values that went into its distribution, or -1.
	latencies [][]float32
}

func newExplainer(p *judgedPeriod) *explain.Run {
	if p == nil {
		return explain.NewRun(0, math.MaxInt64)
	}
	return explain.NewRun(p.from, p.to)
}

func (e *Evaluation) keep(j *tally.Judged) {
	if !e.kept.Add(j) {
		return
	}
	if e.kept.latencies == nil {
		e.kept.latencies = make([][]float32, len(e.Policy.Criteria))
	}
	for i := range e.Policy.Criteria {
		ms, found := netLatency(&e.Policy.Criteria[i], j.Request)
		if !found {
			ms = -1
		}
		e.kept.latencies[i] = append(e.kept.latencies[i], float32(ms))
	}
}

// explain finds each evaluation's suspects, and how far its percentiles can be trusted.
func (e *evaluator) explain() {
	if e.explainer.Full() {
		e.warn(fmt.Sprintf("what the misses share, and the intervals of reached, rest on the first %d requests read: pick a part with --from and --to", explain.MaxRequests))
	}
	e.explainer.MeasureLoad()
	for _, evaluation := range e.evaluations {
		kept := evaluation.kept
		evaluation.Findings = kept.Findings(evaluation.Requests, evaluation.loadGauge())
		for i, latencies := range kept.latencies {
			evaluation.sampleSizes = append(evaluation.sampleSizes, evaluation.sampleSize(i, kept.Series(latencies)))
		}
		evaluation.kept = keptRequests{}
	}
}

// loadGauge is empty unless spans miss some of the load, and the gauges are of a single engine.
func (e *Evaluation) loadGauge() (gauge explain.Gauge) {
	if e.EngineTimeline == nil || e.EnginesScraped != 1 || e.LostShare() == 0 {
		return nil
	}
	for _, m := range e.EngineTimeline.Moments() {
		if m.Samples > 0 {
			gauge = append(gauge, explain.Reading{At: m.Start, Load: (m.Running + m.Waiting) / m.Samples})
		}
	}
	return gauge
}
