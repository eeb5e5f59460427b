package report

import (
	"fmt"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/charts"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// maxFollowed is how many groups have a burn-down and a column of days, so that a manager's part stays a few pages long.
const maxFollowed = 12

// overview is the part of the page that a manager reads.
type overview struct {
	Standings *view.Table
	// Undecided says why, for each group that is.
	Undecided []string
	BurnDowns []*charts.Chart
	Days      []dayTable
	Incidents []incidentCard
	// LeftOut says what the page does not show, and why.
	LeftOut []string
}

func newOverview(evaluations []*eval.Evaluation, subjects []subject) overview {
	period, group := periodOf(evaluations), GroupWord(evaluations)
	o := overview{Standings: standingsTable(subjects, group)}
	for _, s := range subjects {
		if s.outcome.Gate == assess.Undecided {
			o.Undecided = append(o.Undecided, "Undecided for "+s.outcome.Name+": "+terminal.Text(s.WhyUndecided())+".")
		}
	}
	followed := subjects[:min(len(subjects), maxFollowed)]
	for _, s := range followed {
		if c := burnDownChart(s); c != nil {
			o.BurnDowns = append(o.BurnDowns, c)
		}
	}
	if period.End != 0 && period.Dates() > eval.MaxDays {
		o.LeftOut = append(o.LeftOut, fmt.Sprintf("A period of more than %d days is not told day by day.", eval.MaxDays))
	} else if period.End != 0 && period.Dates() > 1 {
		o.Days = dayTables(followed, period)
	}
	if len(subjects) > maxFollowed && len(o.BurnDowns)+len(o.Days) > 0 {
		o.LeftOut = append(o.LeftOut, fmt.Sprintf("Only the worst %d of the %d %ss are followed over time.", maxFollowed, len(subjects), group))
	}
	var more int
	if o.Incidents, more = incidentCards(subjects); more > 0 {
		o.LeftOut = append(o.LeftOut, moreIncidents(more))
	} else if len(o.Incidents) == 0 && period.End != 0 && subjects[0].outcome.Standing.Found {
		o.LeftOut = append(o.LeftOut, "No incident was found.")
	}
	if hidden := hiddenIncidents(evaluations...); hidden != "" {
		o.LeftOut = append(o.LeftOut, hidden)
	}
	if i := slices.IndexFunc(subjects, func(s subject) bool { return s.Counts != nil }); i >= 0 {
		o.LeftOut = append(o.LeftOut, sourcesOf(subjects[i].Evaluation, slices.ContainsFunc(subjects, func(s subject) bool { return s.Counts == nil }))...)
	}
	return o
}
