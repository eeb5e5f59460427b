package eval

import (
	"slices"
	"strings"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Evidence is what the run is assessed by, as a window of the Collector would be.
func (e *Evaluation) Evidence() assess.Evidence {
	var omissions []string
	for _, issue := range e.CohortIssues {
		omissions = append(omissions, issue.Code()) // The JSON's gate_obstacles have it so.
	}
	omissions = append(omissions, e.leftOut...)
	if e.mismatch != "" {
		omissions = slices.Insert(omissions, 0, e.mismatch)
	}
	return assess.Evidence{
		Figures: e.Figures, Counts: e.Counts, IgnoreStopped: e.IgnoreStopped, SharedEngines: e.AllGroups != nil, MaybeLost: e.MaybeLost,
		OtherDoubts: slices.Concat(e.Doubts, e.histogramDoubts), Omissions: omissions, Mixtures: e.mixed, Zone: time.Local,
	}
}

// Gate is how the evaluation stands to its targets.
func (e *Evaluation) Gate() assess.Gate { return e.Evidence().Gate() }

// BudgetLeft bounds the share of the error budget that is left. Like the attainment, it is withheld where the run
// is unmeasurable, unless it is overspent even so.
func (e *Evaluation) BudgetLeft() (tally.Bounds, bool) {
	left, found := e.Evidence().BudgetLeft()
	if e.Unmeasurable() != "" {
		return tally.Bounds{Lower: left.Lower, Upper: left.Upper, NoLower: true}, found && left.Upper < 0
	}
	return left, found
}

// Obstacles are the reasons, other than its bounds, why the evaluation cannot pass a gate.
func (e *Evaluation) Obstacles() []string { return e.Evidence().Obstacles() }

// FailsAsAWhole tells that the policy's groups miss a target as a whole, so that one of them must, though nothing says which.
func (e *Evaluation) FailsAsAWhole() bool {
	return e.AllGroups != nil && e.AllGroups.Gate() == assess.Failed
}

// WhyUndecided explains a gate that is undecided.
func (e *Evaluation) WhyUndecided() string {
	if why := e.UnmeasurableInWords(); why != "" {
		return strings.Join(slices.Insert(e.Obstacles(), 0, why), "; ")
	}
	return e.Evidence().WhyUndecided()
}
