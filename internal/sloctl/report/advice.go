package report

import (
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// advice says, in sentences, how to read the figures.
func advice(e *eval.Evaluation) (sentences []string) {
	if e.Counts != nil {
		sentences = aboutCounts(e)
	}
	if calm := notSeen(e); calm != "" {
		sentences = append(sentences, calm)
	}
	if e.AllGroups != nil {
		sentences = append(sentences, "The scrapes do not tell these groups apart, so the lost requests and the outage are those of all groups.")
		if whole, found := e.AllGroups.OfferedAttainment(); found {
			sentences = append(sentences, "The offered attainment of all groups together is "+view.Attainment(whole, e.Policy.Target)+".")
		}
	}
	if e.OnlyGaps {
		sentences = append(sentences, "This engine has no histogram of TPOT, only one of the gaps between tokens: write server.itl in place of server.tpot.")
	}
	// A figure has said why a run is unmeasurable.
	if e.Gate() == assess.Undecided && (e.Unmeasurable() == "" || len(e.Obstacles()) > 0) {
		sentences = append(sentences, "Undecided: "+terminal.Text(e.Evidence().WhyUndecided())+".")
	} else if troubles := e.Evidence().Troubles(); len(troubles) > 0 {
		sentences = append(sentences, "At the end, "+terminal.Text(strings.Join(troubles, "; "))+".")
	}
	if share, _ := e.Evidence().Attainment(); e.Gate() == assess.Failed && e.Unmeasurable() != "" && share.Upper < 1 {
		sentences = append(sentences, "A target is missed even so: "+view.Attainment(tally.Bounds{Upper: share.Upper, NoLower: true}, e.Policy.Target)+" of the requests met the policy.")
	}
	return sentences
}

// notSeen tells a loss that was looked for from one that the input cannot show, since neither has a figure.
func notSeen(e *eval.Evaluation) string {
	var losses []string
	if seconds, known := e.OutageSeconds(); known && seconds == 0 && e.Engines.TurnedAway() == 0 {
		losses = append(losses, "no outage")
	}
	if abandoned, known := e.Abandoned(); known && abandoned == 0 && len(e.Evidence().Doubts()) == 0 {
		losses = append(losses, "no client that left early")
	}
	if len(losses) == 0 {
		return ""
	}
	return "The scrapes show " + strings.Join(losses, " and ") + "."
}
