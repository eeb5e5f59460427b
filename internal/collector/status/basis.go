package status

import (
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Basis is the evidence that an attainment rests on.
type Basis string

// The bases, which are those of slo.offered.attainment, slo.attainment and slo.aggregate.attainment.
const (
	Offered    Basis = "offered"
	Spans      Basis = "spans"
	Histograms Basis = "histograms"
)

// enoughSpans is the span coverage under which the spans may be no fair sample.
const enoughSpans = 0.9

// basisOf picks the attainment that leaves out the fewest requests.
func basisOf(f tally.Figures) Basis {
	e, hasSpans := f.Engines, f.Requests.Total() > 0
	switch {
	case e == nil, hasSpans && e.Columns.Policy.CountsClients():
		return Spans
	case e.Columns.Policy.CountsClients():
		return Histograms
	}
	offered, found := f.OfferedAttainment()
	if !found && hasSpans {
		return Spans
	}
	histograms, observed := e.Attainment()
	if coverage, _ := f.SpanCoverage(); !found || (observed && coverage < enoughSpans && histograms.Upper < offered.Lower) {
		return Histograms
	}
	return Offered
}

func (b Basis) attainment(f tally.Figures) (tally.Bounds, bool) {
	switch b {
	case Offered:
		return f.OfferedAttainment()
	case Histograms:
		return f.Engines.Attainment()
	default:
		return f.Requests.Attainment()
	}
}

func (b Basis) criterionAttainment(f tally.Figures, criterion int) (tally.Bounds, bool) {
	onlyInHistograms := f.Requests.Columns.Policy.Criteria[criterion].Key == policy.ServerITL
	switch {
	case b == Histograms, onlyInHistograms && f.Engines != nil:
		return f.Engines.OfferedCriterionAttainment(criterion)
	case b == Offered:
		return f.OfferedCriterionAttainment(criterion)
	default:
		return f.Requests.CriterionAttainment(criterion)
	}
}
