package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

const reachedHeading = "reached"

func criteriaTable(e *eval.Evaluation, terms explained) *view.Table {
	criteria := make([]view.Criterion, len(e.Policy.Criteria))
	for i := range criteria {
		criteria[i] = criterionRow(e, i)
	}
	t := view.CriteriaTable(criteria, "pass", "fail", "unknown", "of the measured", reachedHeading).WithoutEmptyColumns()
	var notes []string // The heading has explained the criteria.
	if slices.Contains(t.Headings, reachedHeading) {
		notes = append(notes, terms.once("Reached is the least limit that would hold, such as for 99% of requests (p99)."))
	}
	if e.LostShare() > 0 {
		notes = append(notes, lossNote(e))
	}
	t.Note = strings.TrimSpace(strings.Join(notes, " "))
	return t
}

// lossNote says what the requests that never finished do to the table.
func lossNote(e *eval.Evaluation) string {
	note := "Up to " + numbers.PercentWhere(e.LostShare(), func(share float64) bool { return share > 0 }) + " of requests never finished"
	if e.Counts == nil {
		note += ", and count only in the attainment"
	}
	for i := range e.Policy.Criteria {
		if share, _, found := e.Reached(i); !found && e.LostShare() > 1-share {
			return note + ". So no limit is sure to hold for " + numbers.Target(share) + " of requests."
		}
	}
	return note + "."
}

func criterionRow(e *eval.Evaluation, i int) view.Criterion {
	c := e.Policy.Criteria[i]
	row := view.Criterion{Key: c.Key.String(), Limit: numbers.Limit(c.MaxMS, c.PerInputTokenMS, c.PerOutputTokenMS), Target: c.Target}
	if e.Counts != nil && e.Engines == nil && c.Target == 0 { // Collectors count only those with a target.
		row.More = []string{none, none, none, none, none}
		return row
	}
	ofMeasured := view.BoundsOf(e.CriterionAttainment(i))
	row.Attainment = cmp.Or(view.BoundsOf(e.OfferedCriterionAttainment(i)), ofMeasured)
	measuredAlone := ofMeasured.Against(c.Target)
	if ofMeasured == nil || measuredAlone == row.Attainment.Against(c.Target) {
		measuredAlone = none
	}
	row.More = []string{
		count(e.CriterionCount(i, judge.Pass) + e.CriterionCount(i, judge.NotApplicable)),
		count(e.CriterionCount(i, judge.Fail)),
		count(e.CriterionCount(i, judge.CriterionUnknown)),
		measuredAlone,
		reached(e, i),
	}
	return row
}

// reached gives the least limit at which a criterion would reach its target, or says why there is none.
func reached(e *eval.Evaluation, criterion int) string {
	share, ms, found := e.Reached(criterion)
	percentile, fromBuckets := "p"+numbers.Decimals(100*share, 4), e.Population == eval.EngineMetrics
	switch {
	case found && fromBuckets:
		return percentile + " " + milliseconds(ms) + " (a bucket boundary)"
	case found:
		return percentile + " " + measured(ms) + confidence(e, criterion)
	case e.LostShare() > 1-share, len(e.Evidence().Doubts()) > 0:
		return none
	case len(e.Latencies[criterion].Cells()) > 0:
		return percentile + " at no limit"
	case fromBuckets && e.Engines.Observed(criterion) > 0:
		return percentile + " at no bucket boundary"
	default:
		return none
	}
}

func confidence(e *eval.Evaluation, criterion int) string {
	switch c, found := e.ReachedConfidence(criterion); {
	case !found:
		return ""
	case c.Bursty:
		return " (too few bursts to be sure)"
	case c.TooFew:
		return " (too few requests to be sure)"
	case c.NoUpper:
		return " (95% sure: " + measured(c.LowerMS) + " or more)"
	case measured(c.LowerMS) == measured(c.UpperMS):
		return " (95% sure)"
	default:
		return " (95% sure: " + strings.TrimSuffix(measured(c.LowerMS), " ms") + " to " + measured(c.UpperMS) + ")"
	}
}
