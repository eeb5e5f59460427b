package report

import (
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// standingsTable has a row for each subject.
func standingsTable(subjects []subject, group string) *view.Table {
	t := &view.Table{Headings: []string{group, "result", "attainment", "target", "budget left", "requests"}}
	for _, s := range subjects {
		t.Rows = append(t.Rows, standingRow(s))
		t.Tones = append(t.Tones, view.ToneOf(s.outcome.Gate))
	}
	t.Note = view.Explain(t.WithoutEmptyColumns().Headings...)
	if slices.ContainsFunc(t.Rows, func(row []string) bool { return strings.Contains(row[2], " to ") }) {
		t.Note += " A range means that the data cannot tell more exactly."
	}
	return t
}

func standingRow(s subject) []string {
	standing := s.outcome.Standing
	attainment, target, budget := "no data", none, none
	if standing.Found {
		attainment = view.Attainment(standing.Share, standing.Target)
	} else if s.outcome.Unmeasured != nil {
		attainment = "unmeasurable"
	}
	if standing.Target != 0 {
		target = numbers.Target(standing.Target)
	}
	if standing.Criterion != nil {
		target += " for " + view.Measure(standing.Criterion.Key)
	}
	if left, found := s.BudgetLeft(); found && !view.SaysNothing(left) {
		budget = budgetLeft(left)
	}
	return []string{s.outcome.Name, view.Verdict(s.outcome.Gate), attainment, target, budget, requestsText(s.Evidence())}
}

func requestsText(e assess.Evidence) string {
	return numbers.Between(e.RequestsOn(e.Basis()), numbers.Count)
}
