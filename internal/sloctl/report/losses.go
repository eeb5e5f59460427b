package report

import (
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// lossFigures count the requests that left no span. A loss that did not happen has no figure.
func lossFigures(e *eval.Evaluation) (list []figure) {
	add := func(name, bound string, requests float64, note string) {
		if requests > 0 {
			list = append(list, figure{name, bound + count(requests), note})
		}
	}
	n := e.Engines
	if n != nil {
		if n.OutageSeconds() > 0 {
			list = append(list, figure{"Outage", view.LengthOf(n.OutageSeconds()), "no engine served for " + numbers.RoughPercent(n.OutageShare()) + " of the time"})
		}
		add("Turned away", "up to ", n.TurnedAway(), "while an engine did not serve, going by the traffic")
		add("Killed", "up to ", n.Killed(), "held by an engine when it died")
		var bound string
		if len(e.Evidence().Doubts()) > 0 {
			bound = "at least "
		}
		add("Abandoned", bound, n.With(tally.Abandoned), "clients left before the end")
		add("Driven away", "", n.Abandoned(tally.DrivenAway), "abandoned after the service had failed them")
		add("Stopped", "", n.Abandoned(tally.Stopped), "abandoned with no sign of a miss, as by a stop button")
		if e.Policy.HasServerCriteria() {
			add("Rejected", "", n.With(tally.Rejected), "by the engine")
		} else {
			add("Rejected", "", n.With(tally.Rejected), "by the gateway")
			add("Failed", "", n.With(tally.EngineFailed), "ended in an error at the gateway")
		}
	}
	add("Overdue", "", e.Now.Overdue, "still held at the end, and already past a limit")
	add("Maybe lost", "up to ", e.MaybeLost, "misses in the gate's lower bound; see the warning")
	return list
}
