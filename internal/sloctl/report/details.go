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
	Causes             []view.Cause
	Criteria, Replicas *view.Table
}

// explained has the explanations that a report has given.
type explained map[string]bool

// once returns "" for one that has been given.
func (e explained) once(explanation string) string {
	if e[explanation] {
		return ""
	}
	e[explanation] = true
	return explanation
}

var attainmentTerms = map[string]string{
	offeredAttainment: "Offered attainment is the share of all requests, finished or not, served within the limits.",
	spanAttainment:    "Span attainment leaves out requests that left no span. To count them, add the engine's scrapes.",
}

// allDetails explains each term where it first appears.
func allDetails(subjects []subject) []details {
	all, terms := make([]details, len(subjects)), explained{}
	for i, s := range subjects {
		all[i] = detailsOf(s, subjects, terms)
	}
	return all
}

func detailsOf(s subject, all []subject, terms explained) details {
	e := s.Evaluation
	d := details{
		Figures: figures(e), Advice: advice(e), Shared: whatMissesShare(e), Causes: view.Causes(e.Evidence()),
		Criteria: criteriaTable(e, terms), Replicas: view.ReplicaTable(view.Replicas(e.Replicas)).WithoutEmptyColumns(),
	}
	if len(all) > 1 || Scope(e) != "" {
		d.Title = s.outcome.Name
	}
	if term := terms.once(attainmentTerms[d.Figures[0].Name]); term != "" {
		d.Advice = slices.Insert(d.Advice, 0, term)
	}
	if slices.ContainsFunc(all, func(other subject) bool { return other.Period != e.Period }) && e.Period.End != 0 {
		d.Advice = slices.Insert(d.Advice, 0, "Period: "+periodText(e.Period)+".")
	}
	return d
}
