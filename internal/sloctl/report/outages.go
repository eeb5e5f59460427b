package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/incidents"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// outageText says when the group that was down for longest had no engine serving, and what that cost. It is "" without an outage.
func outageText(subjects []subject) string {
	down := slices.MaxFunc(subjects, func(a, b subject) int { return cmp.Compare(secondsDown(a.Evaluation), secondsDown(b.Evaluation)) })
	e, who := down.Evaluation, "The service"
	if len(subjects) > 1 && e.AllGroups == nil {
		who += " of " + down.outcome.Name
	}
	if len(e.Outages) == 0 || e.Period.End == 0 {
		return ""
	}
	longest := slices.MaxFunc(e.Outages, func(a, b eval.Outage) int { return cmp.Compare(a.Seconds(), b.Seconds()) })
	when := "from " + fromTo(e, longest.Start, longest.End)
	if longest == e.Outages[len(e.Outages)-1] && e.Now.Outage != nil {
		when += ", where the data ends"
	}
	if len(e.Outages) > 1 {
		when = fmt.Sprintf("%d times, for %s in all, and longest %s", len(e.Outages), view.LengthOf(secondsDown(e)), when)
	}
	return who + " was down " + when + "." + outageCost(e)
}

func secondsDown(e *eval.Evaluation) float64 {
	seconds, _ := e.OutageSeconds()
	return seconds
}

// outageCost is a further sentence, from the incidents, which estimate what nobody counted. It is "" if they show no cost.
func outageCost(e *eval.Evaluation) string {
	about, missed, unserved := "About", 0.0, 0.0
	for _, i := range e.Incidents {
		if !duringOutage(e, i) {
			continue
		}
		missed, unserved = missed+i.Missed, unserved+i.Evidence.Unserved
		if i.MayCostMore() {
			about = "At least"
		}
	}
	requests, fate := numbers.Count(missed)+" requests were", "lost or turned away"
	if missed-unserved >= 1 {
		fate = "lost or served late"
	}
	switch math.Round(missed) {
	case 0:
		return ""
	case 1:
		requests = "1 request was"
	}
	return fmt.Sprintf(" %s %s %s.", about, requests, fate)
}

// outagesOf returns those that an incident is put down to.
func outagesOf(e *eval.Evaluation, i eval.Incident) []eval.Outage {
	if i.Cause != incidents.Outage && i.Cause != incidents.Stall {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.Outages), func(o eval.Outage) bool { return o.End <= i.Start || o.Start >= i.End })
}

func duringOutage(e *eval.Evaluation, i eval.Incident) bool { return len(outagesOf(e, i)) > 0 }
