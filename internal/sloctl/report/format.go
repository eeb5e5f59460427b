// Package report presents evaluations: as text, as JSON, and as a web page.
package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const none = "-"

// percent has more digits near 100%, and never rounds up to it.
func percent(share float64) string {
	if share > 0.99 && share < 1 {
		return decimals(math.Min(100*share, 99.999), 3) + "%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

func decimals(v float64, places int) string {
	scale := math.Pow10(places)
	if v > 1e12 {
		return strconv.FormatFloat(v, 'g', 4, 64)
	}
	return strconv.FormatFloat(math.Round(v*scale)/scale, 'f', -1, 64)
}

func count(v float64) string { return decimals(v, 1) }

func rate(v float64) string { return decimals(v, 4) }

func milliseconds(ms float64) string { return decimals(ms, 6) + " ms" }

// measured rounds up, so that the figure would hold as a limit.
func measured(ms float64) string {
	scale := 10.0
	if ms < 10 {
		scale = 1000
	}
	return milliseconds(math.Ceil(ms*scale) / scale)
}

func between(b tally.Bounds, format func(float64) string) string {
	if b.Lower == b.Upper {
		return format(b.Lower)
	}
	return format(b.Lower) + " to " + format(b.Upper)
}

// scope names the component, run, case and group of an evaluation; it may be empty.
func scope(e *eval.Evaluation) string {
	var parts []string
	if e.Component != "" {
		parts = append(parts, e.Component)
	}
	if e.Run != "" {
		parts = append(parts, e.Run)
	}
	if e.Case != "" {
		parts = append(parts, "case "+e.Case)
	}
	for _, pair := range e.Group {
		parts = append(parts, pair[0]+"="+pair[1])
	}
	if e.Overflow {
		parts = append(parts, "all further groups")
	}
	return strings.Join(parts, ", ")
}

// figure is one headline number, for the text and the page alike.
type figure struct{ Name, Value, Note string }

func figures(e *eval.Evaluation) (list []figure) {
	met, total := e.Requests.With(judge.Met), e.Requests.Total()
	attainment, measurable := e.Attainment()
	note := fmt.Sprintf("%s/%s %s", count(met), count(total), map[string]string{eval.Offered: "offered", eval.EngineFinished: "finished"}[e.Population])
	if unknown := e.Requests.With(judge.Unknown); unknown > 0 {
		note += fmt.Sprintf(", %s unknown", count(unknown))
	}
	switch {
	case !measurable && total == 0 && e.Engines == nil:
		list = append(list, figure{"Attainment", "unmeasurable", noRequests(e)})
	case !measurable:
		list = append(list, figure{"Attainment", "unmeasurable", e.Unmeasurable()})
	case e.Population == eval.EngineMetrics:
		list = append(list, figure{"Attainment", between(attainment, percent), count(e.Engines.Offered()) + " offered, from histograms alone"})
	default:
		list = append(list, figure{"Attainment", between(attainment, percent), note})
	}
	if offered, found := e.OfferedAttainment(); found {
		list = append(list, figure{
			"Offered attainment", between(offered, percent),
			fmt.Sprintf("%s/%s offered", count(offered.Lower*e.Engines.Offered()), count(e.Engines.Offered())),
		})
	}
	if e.Engines != nil && e.Engines.Watched() {
		list = append(list, figure{"Abandoned", count(e.Engines.With(tally.Abandoned)), "clients gave up and left no span"})
	}
	if e.MaybeLost > 0 {
		list = append(list, figure{"Maybe lost", "up to " + count(e.MaybeLost), "in no figure above; see the warning"})
	}
	if e.Engines != nil && e.Engines.With(tally.Rejected) > 0 {
		list = append(list, figure{"Rejected", count(e.Engines.With(tally.Rejected)), "by the engine"})
	}
	if requests, tokens, found := e.Goodput(); found {
		list = append(list, figure{
			"Goodput", between(requests, rate) + " req/s",
			fmt.Sprintf("%s tokens/s over %ss", between(tokens, count), decimals(e.Interval.Seconds, 1)),
		})
	}
	if len(e.CohortIssues) > 0 {
		list = append(list, figure{"Cohort", "not valid", strings.Join(e.CohortIssues, ", ")})
	}
	if gate := e.Gate(); e.Policy.Target != 0 {
		list = append(list, figure{"Target", gate.String(), "at " + percent(e.Policy.Target)})
	} else if gate != eval.NoTarget {
		list = append(list, figure{"Target", gate.String(), "for single criteria"})
	}
	return list
}

func noRequests(e *eval.Evaluation) string {
	if e.Policy.CountsClients() {
		return "no requests: this policy counts a client's requests; for an engine's spans, write server.ttft and the like"
	}
	return "no requests: this policy counts an engine's spans, logs or scrapes"
}

var criterionHeadings = []string{"criterion", "limit", "pass", "fail", "unknown", "attainment", "reached"}

func criterionRows(e *eval.Evaluation) (rows [][]string) {
	for i, c := range e.Policy.Criteria {
		attainment, reached := none, none
		if share, found := e.CriterionAttainment(i); found {
			attainment = between(share, percent)
		}
		if share, found := e.OfferedCriterionAttainment(i); found && between(share, percent) != attainment {
			attainment += " (" + between(share, percent) + " of offered)"
		}
		if c.Target != 0 {
			attainment += " (target " + percent(c.Target) + ")"
		}
		share, ms, found := e.Reached(i)
		if found {
			reached = fmt.Sprintf("p%s %s", decimals(100*share, 4), measured(ms))
		} else if len(e.Latencies[i].Cells()) > 0 {
			reached = fmt.Sprintf("p%s at no limit", decimals(100*share, 4))
		}
		rows = append(rows, []string{
			c.Key.String(), milliseconds(c.MaxMS), count(e.CriterionCount(i, judge.Pass) + e.CriterionCount(i, judge.NotApplicable)),
			count(e.CriterionCount(i, judge.Fail)), count(e.CriterionCount(i, judge.CriterionUnknown)), attainment, reached,
		})
	}
	return rows
}
