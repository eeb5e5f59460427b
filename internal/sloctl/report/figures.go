package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

const offeredAttainment, spanAttainment = "Offered attainment", "Span attainment"

// figure is one headline number, for the text and the page alike.
type figure struct{ Name, Value, Note string }

// figures begin with the one to read. One that would say nothing is left out.
func figures(e *eval.Evaluation) []figure {
	list := slices.Concat(attainmentFigures(e), lossFigures(e))
	if requests, tokens, found := e.Goodput(); found {
		note := "within the limits, over " + view.LengthOf(e.Interval.Seconds)
		if tokenRate := view.TokenRate(tokens, !e.LacksSomeTokens); tokenRate != "" {
			note += "; " + tokenRate
		}
		list = append(list, figure{"Goodput", numbers.Between(requests, numbers.Rate) + " req/s", note})
	}
	for _, issue := range e.CohortIssues {
		list = append(list, figure{"Repeated ids", count(float64(issue.Repeats)), "requests with the " + issue.Field + " of another"})
	}
	if left, found := e.BudgetLeft(); found && !view.SaysNothing(left) {
		list = append(list, figure{"Budget left", budgetLeft(left), cmp.Or(overspending(left), "of the misses that the target allows")})
	}
	return list
}

func attainmentFigures(e *eval.Evaluation) []figure {
	met, total := e.Requests.With(judge.Met), e.Requests.Total()
	attainment, measurable := e.Attainment()
	switch {
	case !measurable:
		return []figure{{"Attainment", "unmeasurable", WhyUnmeasurable(e)}}
	case e.Counts != nil:
		return []figure{{offeredAttainment, view.Attainment(attainment, e.Policy.Target), countsNote(e)}}
	case e.Population == eval.EngineMetrics && e.Engines.Offered() == 0 && beyondOffered(e) == "":
		return []figure{{offeredAttainment, view.Attainment(attainment, e.Policy.Target), "from histograms alone, with no count of the requests that ended"}}
	case e.Population == eval.EngineMetrics:
		return []figure{{offeredAttainment, view.Attainment(attainment, e.Policy.Target), count(e.Engines.Offered()) + " offered" + beyondOffered(e) + ", from histograms alone"}}
	}
	note := fmt.Sprintf("%s/%s %s", count(met), count(total), map[string]string{eval.Offered: "offered", eval.EngineFinished: "finished"}[e.Population])
	if unknown := e.Requests.With(judge.Unknown); unknown > 0 {
		note += fmt.Sprintf(", %s unknown", count(unknown))
	}
	ofRequests := figure{spanAttainment, view.Attainment(attainment, e.Policy.Target), note}
	offered, found := e.OfferedAttainment()
	if !found {
		if e.Population == eval.Offered { // A client sees every request.
			ofRequests.Name = offeredAttainment
		}
		return []figure{ofRequests}
	}
	switch evidence := e.Evidence(); {
	case e.AllGroups != nil:
		note = fmt.Sprintf("%s met, of %s finished and any of the engines' lost requests", count(met), count(total))
	case evidence.Basis() == assess.Histograms:
		note = count(e.Engines.Offered()) + " offered" + beyondOffered(e) + ", from the histograms, which show worse than the few spans"
	default:
		note = fmt.Sprintf("%s/%s offered", count(evidence.Met()), count(e.Engines.Offered())) + beyondOffered(e)
	}
	ofAll := figure{offeredAttainment, view.Attainment(offered, e.Policy.Target), note}
	if ofAll.Value == ofRequests.Value {
		return []figure{ofAll}
	}
	ofRequests.Note += "; leaves out those with no span"
	return []figure{ofAll, ofRequests}
}

// beyondOffered names the requests that are in the bounds, and not among those that the engines count as offered.
func beyondOffered(e *eval.Evaluation) (note string) {
	if e.Now.Overdue > 0 {
		note += ", " + count(e.Now.Overdue) + " overdue"
	}
	var fates []string
	if e.Engines.Killed() > 0 {
		fates = append(fates, "killed")
	}
	if e.Engines.TurnedAway() > 0 {
		fates = append(fates, "turned away")
	}
	if len(fates) > 0 {
		note += ", and any " + strings.Join(fates, " or ")
	}
	return note
}

// WhyUnmeasurable explains an evaluation that has no attainment, and names a wrong boundary.
func WhyUnmeasurable(e *eval.Evaluation) string {
	switch {
	case e.Requests.Total() > 0 || e.Engines != nil:
		return e.UnmeasurableInWords()
	case e.Policy.CountsClients() && e.OnlyEngines:
		return "no requests: this policy counts a client's requests; for an engine's spans, write server.ttft and the like"
	case e.Policy.CountsClients():
		return "no requests: this policy counts a client's or a gateway's requests; describe an unknown one under sources in --config"
	default:
		return "no requests: this policy counts an engine's spans, logs or scrapes"
	}
}
