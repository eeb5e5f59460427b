package suggest

import (
	"fmt"
	"math"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// leastRequests holds at any target, since the slowest of fewer says little about the next.
const leastRequests = 20

const (
	anotherPeriod = "Choose a period without those losses, with --from and --to; sloctl eval shows when they came."
	moreInput     = "Give a longer period or more input."
)

// Refusal says, in whole sentences, why there are no limits and what to do.
type Refusal struct {
	Why, Advice string
	// Certain tells that the target was certainly missed, and not only that it cannot be shown to be met.
	Certain bool
}

// refusal returns nil if the loosest limits pass, on enough requests.
func (r Request) refusal(s *Suggestion) *Refusal {
	for _, e := range s.evaluations {
		switch {
		case e.Counted() == 0 && len(lossesOf(e)) == 0:
			return noRequests(e)
		case len(s.keys) == 0:
			return r.nothingMeasured(s, e)
		}
		if loosest := e.Under(s.policyOf(s.loosest())); loosest.Gate() != assess.Passed {
			return r.whyNot(loosest)
		}
	}
	if count := s.requests(); count < r.neededRequests() {
		return &Refusal{
			Why:    fmt.Sprintf("There are too few requests: %.0f, where a target of %s needs %.0f.", count, numbers.Target(r.Target), r.neededRequests()),
			Advice: moreInput,
		}
	}
	return nil
}

// neededRequests are as many as let the target allow one miss. With fewer, a limit is the slowest request, whatever the target.
func (r Request) neededRequests() float64 {
	if r.Target == 1 {
		return leastRequests
	}
	return max(leastRequests, math.Round(1/(1-r.Target)))
}

func noRequests(e *eval.Evaluation) *Refusal {
	if obstacles := e.Obstacles(); len(obstacles) > 0 {
		return &Refusal{Why: "No request was counted: " + strings.Join(obstacles, "; ") + ".", Advice: moreInput}
	}
	return &Refusal{Why: "No request was counted.", Advice: "Give spans, scrapes or a benchmark's result from a time that had traffic."}
}

func (r Request) nothingMeasured(s *Suggestion, e *eval.Evaluation) *Refusal {
	unjudged := e.Under(s.policyOf(limits{s.side.e2e: eval.TopLimitMS}))
	if len(unjudged.Obstacles()) > 0 || servedShare(e) < r.Target {
		return r.whyNot(unjudged)
	}
	return &Refusal{
		Why:    fmt.Sprintf("None of %s, %s and %s is known for %s of the requests.", s.side.ttft, s.side.tpot, s.side.e2e, numbers.Target(r.Target)),
		Advice: "Give spans as well, or a lower --target; sloctl eval shows what is unknown.",
	}
}

// whyNot explains an evaluation that does not pass its gate.
func (r Request) whyNot(e *eval.Evaluation) *Refusal {
	refusal := &Refusal{Certain: e.Gate() == assess.Failed}
	var why, advice []string
	share, found := e.Evidence().Attainment()
	isShort := !found || share.NoLower || share.Lower < r.Target
	obstacles, losses := e.Obstacles(), lossesOf(e)
	if len(losses) > 0 && (servedShare(e) < r.Target || (isShort && len(obstacles) == 0)) {
		why = append(why, fmt.Sprintf("Lost requests leave %s out of reach: %.0f were served; %s.", numbers.Target(r.Target), served(e), strings.Join(losses, "; ")))
		advice = append(advice, anotherPeriod)
	}
	if len(obstacles) > 0 {
		why = append(why, "The input cannot show that any limit was met: "+strings.Join(obstacles, "; ")+".")
		advice = []string{"Put that right, or choose a period that it does not touch, with --from and --to."}
	}
	if len(why) == 0 {
		why = append(why, fmt.Sprintf("Even with the loosest limits, too many latencies are unknown to show that %s met them all.", numbers.Target(r.Target)))
		advice = append(advice, "Give spans as well; sloctl eval shows what is unknown.")
	}
	if lower := math.Floor(1000*share.Lower) / 1000; found && !share.NoLower && len(obstacles) == 0 && e.Counted() >= leastRequests && lower > 0 && lower < r.Target {
		advice = append(advice, fmt.Sprintf("Or give a lower --target: this period can show at most %v.", lower))
	}
	if passesWithoutStopButtons(e) {
		advice = append(advice, "If the clients only pressed stop, which is no fault of the service, add --ignore-stopped.")
	}
	refusal.Why, refusal.Advice = strings.Join(why, " "), strings.Join(advice, " ")
	return refusal
}

func passesWithoutStopButtons(e *eval.Evaluation) bool {
	evidence := e.Evidence()
	evidence.IgnoreStopped = true
	return !e.IgnoreStopped && evidence.Gate() == assess.Passed
}

func served(e *eval.Evaluation) float64 { return e.Counted() - e.Requests.Failed() }

// servedShare is the least share of the offered requests that a limit could let pass.
func servedShare(e *eval.Evaluation) float64 {
	return (1 - e.LostShare()) * served(e) / max(1, e.Counted())
}

// lossesOf lists the requests that were lost, or may have been, and the outage that lost them.
func lossesOf(e *eval.Evaluation) (losses []string) {
	add := func(count float64, format string) {
		if math.Round(count) > 0 {
			losses = append(losses, fmt.Sprintf(format, count))
		}
	}
	failed := e.Requests.Failed()
	if n := e.Engines; n != nil {
		failed = max(failed, n.With(tally.EngineFailed))
		left := n.With(tally.Abandoned)
		if e.IgnoreStopped {
			left -= n.Abandoned(tally.Stopped)
		}
		add(n.OutageSeconds(), "no engine served for %.0f s")
		add(n.TurnedAway(), "up to %.0f were turned away")
		add(left, "%.0f clients left before the end")
		add(n.With(tally.Rejected), "%.0f were rejected")
		add(n.Killed(), "up to %.0f were held by an engine when it died")
	}
	add(failed, "%.0f failed")
	add(e.Now.Overdue, "%.0f were still held at the end, and already late")
	add(e.MaybeLost, "up to %.0f may have been lost")
	return losses
}
