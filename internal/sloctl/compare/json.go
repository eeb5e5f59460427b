package compare

import (
	"encoding/json"
	"io"
	"math"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
)

type comparisonJSON struct {
	Policy    string                `json:"policy"`
	Component string                `json:"component,omitempty"`
	Run       string                `json:"run,omitempty"`
	Load      string                `json:"load,omitempty"`
	Case      string                `json:"case,omitempty"`
	Group     map[string]string     `json:"group"`
	Overflow  bool                  `json:"overflow,omitempty"`
	Verdict   string                `json:"verdict"`
	Overall   string                `json:"overall_verdict"`
	Paired    bool                  `json:"paired"`
	Reasons   []string              `json:"reasons"`
	Warnings  []string              `json:"warnings"`
	Tolerance float64               `json:"tolerance"`
	Requests  map[string]float64    `json:"requests"`
	Figures   map[string]figureJSON `json:"figures"`
}

type figureJSON struct {
	Unit        Unit          `json:"unit"`
	Verdict     string        `json:"verdict"`
	Why         string        `json:"why,omitempty"`
	Old         *estimateJSON `json:"old"`
	New         *estimateJSON `json:"new"`
	Change      *estimateJSON `json:"change"`
	LikeForLike *estimateJSON `json:"like_for_like,omitempty"`
}

type estimateJSON struct {
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
	// An end that the runs do not bound is null.
	Interval [2]*float64 `json:"interval"`
}

func newEstimateJSON(value, interval Range) *estimateJSON {
	e := &estimateJSON{Lower: value.Lower, Upper: value.Upper}
	for i, end := range []float64{interval.Lower, interval.Upper} {
		if !math.IsInf(end, 0) {
			e.Interval[i] = &end
		}
	}
	return e
}

func (e *Estimate) json() *estimateJSON {
	if e == nil {
		return nil
	}
	return newEstimateJSON(e.Value, e.interval(risk))
}

func requestsOf(e *eval.Evaluation) float64 {
	if e == nil {
		return 0
	}
	return e.Requests.Total()
}

// JSON writes a line for each comparison.
func JSON(w io.Writer, comparisons []*Comparison) error {
	encoder := json.NewEncoder(w)
	overall := Overall(comparisons).Verdict
	for _, c := range comparisons {
		object := comparisonJSON{
			Policy: c.Policy.Name, Component: c.subject.Component, Run: c.subject.Run, Case: c.subject.Case, Group: map[string]string{}, Overflow: c.subject.Overflow,
			Verdict: c.Verdict.String(), Reasons: append([]string{}, c.Reasons...), Warnings: append([]string{}, c.Warnings...), Tolerance: c.Tolerance,
			Load: c.subject.Load, Overall: overall.String(), Paired: c.Paired,
			Requests: map[string]float64{"old": requestsOf(c.Old), "new": requestsOf(c.New)}, Figures: map[string]figureJSON{},
		}
		for _, pair := range c.subject.Group {
			object.Group[pair[0]] = pair[1]
		}
		for _, f := range c.Figures {
			figure := figureJSON{Unit: f.Unit, Verdict: f.Verdict.String(), Why: f.Why, Old: f.Old.json(), New: f.New.json()}
			if f.hasBoth() {
				figure.Change = newEstimateJSON(f.Change, f.ChangeInterval)
			}
			if f.LikeForLike != nil {
				figure.LikeForLike = newEstimateJSON(f.LikeForLike.Value, f.LikeForLikeInterval)
			}
			object.Figures[strings.ReplaceAll(f.Name, " ", "_")] = figure
		}
		if err := encoder.Encode(object); err != nil {
			return err
		}
	}
	return nil
}
