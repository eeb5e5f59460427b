package report

import (
	"fmt"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// figure is one headline number, for the text and the page alike.
type figure struct{ Name, Value, Note string }

// figures begin with the one to read.
func figures(e *eval.Evaluation) []figure {
	list := append(attainmentFigures(e), lossFigures(e)...)
	if requests, tokens, found := e.Goodput(); found {
		list = append(list, figure{
			"Goodput", numbers.Between(requests, rate) + " req/s",
			fmt.Sprintf("%s tokens/s over %ss", numbers.Between(tokens, count), numbers.Decimals(e.Interval.Seconds, 1)),
		})
	}
	if len(e.CohortIssues) > 0 {
		list = append(list, figure{"Cohort", "not valid", strings.Join(e.CohortIssues, ", ")})
	}
	if gate := e.Gate(); e.Policy.Target != 0 {
		list = append(list, figure{"Target", gate.String(), "at " + numbers.Target(e.Policy.Target)})
	} else if gate != assess.NoTarget {
		list = append(list, figure{"Target", gate.String(), "for single criteria"})
	}
	if left, found := e.BudgetLeft(); found {
		list = append(list, figure{"Budget left", numbers.Between(left, numbers.Budget), "of the misses that the target allows"})
	}
	return list
}

func attainmentFigures(e *eval.Evaluation) []figure {
	met, total := e.Requests.With(judge.Met), e.Requests.Total()
	attainment, measurable := e.Attainment()
	switch {
	case !measurable && total == 0 && e.Engines == nil:
		return []figure{{"Attainment", "unmeasurable", noRequests(e)}}
	case !measurable:
		return []figure{{"Attainment", "unmeasurable", e.Unmeasurable()}}
	case e.Counts != nil:
		return []figure{{"Offered attainment", view.Attainment(attainment, e.Policy.Target), countsNote(e)}}
	case e.Population == eval.EngineMetrics && e.Engines.Offered() == 0 && beyondOffered(e) == "":
		return []figure{{"Offered attainment", view.Attainment(attainment, e.Policy.Target), "from histograms alone, with no count of the requests that ended"}}
	case e.Population == eval.EngineMetrics:
		return []figure{{"Offered attainment", view.Attainment(attainment, e.Policy.Target), count(e.Engines.Offered()) + " offered" + beyondOffered(e) + ", from histograms alone"}}
	}
	note := fmt.Sprintf("%s/%s %s", count(met), count(total), map[string]string{eval.Offered: "offered", eval.EngineFinished: "finished"}[e.Population])
	if unknown := e.Requests.With(judge.Unknown); unknown > 0 {
		note += fmt.Sprintf(", %s unknown", count(unknown))
	}
	ofRequests := figure{"Attainment", view.Attainment(attainment, e.Policy.Target), note}
	offered, found := e.OfferedAttainment()
	if !found {
		return []figure{ofRequests}
	}
	switch evidence := e.Evidence(); {
	case e.Together != nil:
		note = fmt.Sprintf("%s met, of %s finished and any of the engines' lost requests", count(met), count(total))
	case evidence.Basis() == assess.Histograms:
		note = count(e.Engines.Offered()) + " offered" + beyondOffered(e) + ", from the histograms, which show worse than the few spans"
	default:
		note = fmt.Sprintf("%s/%s offered", count(evidence.Met()), count(e.Engines.Offered())) + beyondOffered(e)
	}
	return []figure{{"Offered attainment", view.Attainment(offered, e.Policy.Target), note}, ofRequests}
}

// beyondOffered names the requests that are in the bounds, and not among those that the engines count as offered.
func beyondOffered(e *eval.Evaluation) (note string) {
	if e.Now.Overdue > 0 {
		note += ", and " + count(e.Now.Overdue) + " overdue"
	}
	if e.Engines.Killed() > 0 {
		note += ", and any that were killed"
	}
	if e.Engines.TurnedAway() > 0 {
		note += ", and any that the outage turned away"
	}
	return note
}

func lossFigures(e *eval.Evaluation) (list []figure) {
	if abandoned, known := e.Abandoned(); known {
		value := count(abandoned)
		if len(e.Evidence().Doubts()) > 0 {
			value = "at least " + value
		}
		list = append(list, figure{"Abandoned", value, "clients left before the end"})
		if drivenAway, _ := e.DrivenAway(); abandoned > 0 {
			list = append(list, figure{"Driven away", count(drivenAway), "left after the service had failed them"})
		}
		if stopped, known := e.Stopped(); known && abandoned > 0 {
			list = append(list, figure{"Stopped", count(stopped), "left with no sign of a miss, as by a stop button"})
		}
	}
	if e.Now.Overdue > 0 {
		list = append(list, figure{"Overdue", count(e.Now.Overdue), "still held at the end, and already past a limit"})
	}
	if e.Engines != nil && e.Engines.Killed() > 0 {
		list = append(list, figure{"Killed", "up to " + count(e.Engines.Killed()), "held by an engine when it died"})
	}
	if e.Engines != nil && e.Engines.TurnedAway() > 0 {
		list = append(list, figure{"Turned away", "up to " + count(e.Engines.TurnedAway()), "sent in an outage, by the traffic around it"})
	}
	if e.MaybeLost > 0 {
		list = append(list, figure{"Maybe lost", "up to " + count(e.MaybeLost), "misses in the gate's lower bound; see the warning"})
	}
	if e.Engines != nil && e.Engines.With(tally.Rejected) > 0 {
		by := "by the engine"
		if !e.Policy.HasServerCriteria() {
			by = "by the gateway"
		}
		list = append(list, figure{"Rejected", count(e.Engines.With(tally.Rejected)), by})
	}
	if e.Engines != nil && !e.Policy.HasServerCriteria() && e.Engines.With(tally.EngineFailed) > 0 {
		list = append(list, figure{"Failed", count(e.Engines.With(tally.EngineFailed)), "ended in an error at the gateway"})
	}
	if seconds, known := e.OutageSeconds(); seconds > 0 {
		list = append(list, figure{"Outage", count(seconds) + " s", "no engine served for " + numbers.Percent(e.Engines.OutageShare()) + " of the time"})
	} else if known {
		list = append(list, figure{"Outage", "0 s", "none in the scrapes"})
	}
	return list
}

// advice says, in sentences, how to read the figures.
func advice(e *eval.Evaluation) (sentences []string) {
	if e.Counts != nil {
		sentences = aboutCounts(e)
	} else if _, found := e.OfferedAttainment(); found {
		sentences = append(sentences, "Read offered attainment: it also counts the requests that never finished.")
	} else if e.Population == eval.EngineFinished && e.Engines == nil && e.Unmeasurable() == "" {
		sentences = append(sentences, "Attainment leaves out requests that left no span. Offered attainment counts them, and needs the engine's scrapes.")
	}
	if e.Together != nil {
		sentences = append(sentences, "The scrapes do not tell these groups apart, so the lost requests and the outage are those of all groups.")
		if whole, found := e.Together.OfferedAttainment(); found {
			sentences = append(sentences, "The offered attainment of all groups together is "+numbers.Between(whole, numbers.Percent)+".")
		}
	}
	if e.OnlyGaps {
		sentences = append(sentences, "This engine has no histogram of TPOT, only one of the gaps between tokens: write server.itl in place of server.tpot.")
	}
	if e.Gate() == assess.Undecided && e.Unmeasurable() == "" {
		sentences = append(sentences, "The target is undecided: "+terminal.Text(e.WhyUndecided())+".")
	} else if troubles := e.Evidence().Troubles(); len(troubles) > 0 {
		sentences = append(sentences, "At the end, "+terminal.Text(strings.Join(troubles, "; "))+".")
	}
	if share, _ := e.Evidence().Attainment(); e.Gate() == assess.Failed && e.Unmeasurable() != "" {
		sentences = append(sentences, "A target is missed even so: at most "+numbers.Percent(share.Upper)+" of the requests met the policy.")
	}
	return sentences
}

func noRequests(e *eval.Evaluation) string {
	switch {
	case e.Policy.CountsClients() && e.OnlyEngines:
		return "no requests: this policy counts a client's requests; for an engine's spans, write server.ttft and the like"
	case e.Policy.CountsClients():
		return "no requests: this policy counts a client's or a gateway's requests; describe an unknown one under sources in --config"
	default:
		return "no requests: this policy counts an engine's spans, logs or scrapes"
	}
}
