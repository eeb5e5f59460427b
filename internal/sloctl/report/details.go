package report

import (
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// details are one group's figures, for the text and the page alike.
type details struct {
	// Title is "" where the heading has said it all.
	Title              string
	Figures            []figure
	Advice, Shared     []string
	Criteria, Replicas *view.Table
}

func detailsOf(s subject, all []subject) details {
	e := s.Evaluation
	d := details{
		Figures: figures(e), Advice: advice(e), Shared: whatMissesShare(e),
		Criteria: criteriaTable(e), Replicas: view.ReplicaTable(view.Replicas(e.Replicas)).WithoutEmptyColumns(),
	}
	if len(all) > 1 || Scope(e) != "" {
		d.Title = s.outcome.Name
	}
	if s.Evaluation == all[0].Evaluation && d.Figures[0].Name == offeredAttainment {
		d.Advice = slices.Insert(d.Advice, 0, "Offered attainment is the share of all requests, finished or not, that were served within the limits.")
	}
	if slices.ContainsFunc(all, func(other subject) bool { return other.Period != e.Period }) && e.Period.End != 0 {
		d.Advice = slices.Insert(d.Advice, 0, "Period: "+periodText(e.Period)+".")
	}
	return d
}
