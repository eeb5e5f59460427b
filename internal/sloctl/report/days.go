package report

import (
	"slices"
	"strings"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// groupsATable is how many columns fit on a phone, and on A4 with one line a day.
const groupsATable = 3

// dayTable has a row for each day.
type dayTable struct {
	Title    string
	Headings []string
	Rows     []dayRow
}

type dayRow struct {
	Date, Note string
	Cells      []dayCell
}

// dayCell never says that a day passed: only the whole period is checked for all that could hide a miss.
type dayCell struct {
	Value, Note string
	Tone        view.Tone
}

// dayTables give one group three columns, and each of several groups one.
func dayTables(subjects []subject, period eval.Period) (tables []dayTable) {
	if len(subjects) == 1 {
		s := subjects[0]
		t := dayTable{Title: "Day by day", Headings: []string{"attainment", "budget spent", "requests"}}
		for _, day := range s.Days(period) {
			t.Rows = append(t.Rows, newDayRow(day, attainmentCell(s, day), spentCell(s, day), dayCell{Value: requestsText(day.Evidence)}))
		}
		return []dayTable{t}
	}
	for some := range slices.Chunk(subjects, groupsATable) {
		t := dayTable{Title: "Attainment by day"}
		for _, s := range some {
			t.Headings = append(t.Headings, s.outcome.Name)
			for i, day := range s.Days(period) {
				if i == len(t.Rows) {
					t.Rows = append(t.Rows, newDayRow(day))
				}
				t.Rows[i].Cells = append(t.Rows[i].Cells, attainmentCell(s, day))
			}
		}
		tables = append(tables, t)
	}
	return tables
}

func newDayRow(day eval.Day, cells ...dayCell) dayRow {
	row := dayRow{Date: time.Unix(0, day.Start).Format("Mon 2 Jan"), Cells: cells}
	if day.Partial || day.Length() != 24*time.Hour {
		row.Note = view.Length(day.Length())
	}
	return row
}

func attainmentCell(s subject, day eval.Day) dayCell {
	cell, standing := dayCell{Value: "no data"}, day.Standing()
	var notes []string
	switch {
	case day.RequestCount() == 0:
		cell.Value = "no requests seen"
	case standing.Found && s.outcome.Standing.Found:
		cell.Value = view.Attainment(standing.Share, standing.Target)
		if standing.Criterion != nil {
			notes = append(notes, standing.Criterion.Key.String())
		}
		if gate := standing.Gate(); gate > assess.Passed {
			cell.Tone, notes = view.ToneOf(gate), append(notes, view.Verdict(gate))
		}
	}
	if day.Engines != nil && day.Engines.OutageSeconds() >= 1 {
		notes = append(notes, "down "+view.LengthOf(day.Engines.OutageSeconds()))
	}
	switch {
	case day.Holes > 0:
		notes = append(notes, "no data for "+view.Length(day.Holes))
	case day.PartlyScraped && day.RequestCount() > 0:
		notes = append(notes, "data for "+view.LengthOf(day.Engines.FollowedSeconds()))
	}
	cell.Note = strings.Join(notes, ", ")
	return cell
}

func spentCell(s subject, day eval.Day) dayCell {
	left, found := s.Evidence().BudgetLeftAfter(day.Evidence)
	if _, hasBudget := s.BudgetLeft(); !found || !hasBudget {
		return dayCell{Value: none}
	}
	if left.NoLower {
		return dayCell{Value: "at least " + numbers.Budget(1-left.Upper)}
	}
	return dayCell{Value: numbers.Between(tally.Bounds{Lower: 1 - left.Upper, Upper: 1 - left.Lower}, numbers.Budget)}
}
