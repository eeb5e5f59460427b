package report

import (
	"cmp"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/incidents"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
)

// incidentsShown is as many as anyone reads. The JSON has them all.
const incidentsShown = 10

var causeTitles = map[incidents.Cause]string{
	incidents.Outage: "Outage", incidents.Stall: "Stalled engine", incidents.OneReplica: "Replica at fault", incidents.MoreTraffic: "More traffic",
	incidents.LongerRequests: "Longer requests", incidents.SlowerEngine: "Slower engine", incidents.Unknown: "Cause unknown",
}

// incidentCard is an incident in words, for the text and the page alike.
type incidentCard struct{ Cause, Group, When, Cost, Replicas, Evidence, Advice string }

func newIncidentCard(e *eval.Evaluation, i eval.Incident) incidentCard {
	var replicas string
	if len(e.Replicas) != 1 {
		replicas = terminal.Text(assess.Named(i.Replicas))
	}
	return incidentCard{
		Cause: causeTitles[i.Cause], When: periodText(timeOf(e, i)), Cost: costOf(i),
		Replicas: replicas, Evidence: terminal.Text(i.Text()) + ".", Advice: terminal.Text(i.Advice()) + ".",
	}
}

// timeOf narrows an incident's times, which are rounded to its steps, to its outages or else to the period.
func timeOf(e *eval.Evaluation, i eval.Incident) eval.Period {
	if outages := outagesOf(e, i); i.Cause == incidents.Outage && len(outages) > 0 {
		return eval.Period{Start: outages[0].Start, End: outages[len(outages)-1].End}
	}
	if within := (eval.Period{Start: max(i.Start, e.Period.Start), End: min(i.End, e.Period.End)}); within.Start < within.End {
		return within
	}
	return eval.Period{Start: i.Start, End: i.End}
}

// costOf follows the evidence, and is "" if that has said it all.
func costOf(i eval.Incident) string {
	missed := "About " + numbers.Count(i.Missed) + " requests missed"
	if i.MayCostMore() {
		missed = "At least " + numbers.Count(i.Missed) + " requests missed"
	}
	switch {
	case i.BudgetShare == nil && i.TextTellsCost():
		return ""
	case i.BudgetShare == nil:
		return missed + "."
	case i.TextTellsCost():
		return "That is " + numbers.OfBudget(*i.BudgetShare) + " the error budget."
	default:
		return missed + ", which is " + numbers.OfBudget(*i.BudgetShare) + " the error budget."
	}
}

// incidentCards returns the costliest of all groups, and how many more there are.
func incidentCards(subjects []subject) (cards []incidentCard, more int) {
	type ofGroup struct {
		eval.Incident
		group subject
	}
	var all []ofGroup
	for _, s := range subjects {
		for _, i := range s.Incidents {
			all = append(all, ofGroup{i, s})
		}
	}
	slices.SortStableFunc(all, func(a, b ofGroup) int { return cmp.Compare(b.Missed, a.Missed) })
	for _, i := range all[:min(len(all), incidentsShown)] {
		card := newIncidentCard(i.group.Evaluation, i.Incident)
		if len(subjects) > 1 {
			card.Group = i.group.outcome.Name
		}
		cards = append(cards, card)
	}
	return cards, len(all) - len(cards)
}

func moreIncidents(count int) string {
	return assess.Counted(float64(count), "smaller incident is", "smaller incidents are") + " listed only by --json."
}

// hiddenIncidents says where the list may not be whole; "" if it is.
func hiddenIncidents(evaluations ...*eval.Evaluation) string {
	var most float64 // Policies may judge the same requests, so their counts do not add up.
	for _, e := range evaluations {
		most = max(most, e.MayHideIncidents)
	}
	if most == 0 {
		return ""
	}
	return "Incidents may have gone unseen: the telemetry cannot tell whether " + numbers.Count(most) + " requests outside any incident missed."
}
