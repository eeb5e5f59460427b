package incidents

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// negligibleDoubt is the share of an incident's cost by which it may be too low, and still be about right.
const negligibleDoubt = 0.1

// MayCostMore tells that Missed is only a lower bound.
func (i Incident) MayCostMore() bool {
	return i.Evidence.Undecided > max(1.5, negligibleDoubt*i.Missed)
}

// Text gives the evidence for the cause, in a sentence with no full stop.
func (i Incident) Text() string { return capitalised(strings.Join(i.clauses(), "; ")) }

// Gist is the first finding of Text.
func (i Incident) Gist() string { return capitalised(i.clauses()[0]) }

// TextTellsCost reports whether Text counts all the requests that missed.
func (i Incident) TextTellsCost() bool {
	return !i.MayCostMore() && math.Round(i.Missed) == math.Round(i.Evidence.Unserved) && slices.Contains(i.clauses(), i.Evidence.unserved())
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func (i Incident) clauses() []string {
	e := &i.Evidence
	var clauses []string
	switch i.Cause {
	case Outage:
		clauses = []string{"No replica served for " + duration(e.OutageSeconds), e.unserved()}
	case Stall:
		clauses = i.stall()
	case OneReplica:
		clauses = []string{i.replicaAtFault()}
	case MoreTraffic:
		clauses = []string{e.traffic(), e.queue()}
	case LongerRequests:
		clauses = []string{e.lengths(), e.traffic(), e.queue()}
	case SlowerEngine:
		clauses = []string{fmt.Sprintf("The same work took %s times as long", figure(e.Pace.ratio())), e.traffic()}
	case Unknown:
		clauses = e.findings()
	}
	if e.FinishedOnly && i.Cause != OneReplica {
		clauses = append(clauses, "spans show only the requests that finished")
	}
	clauses = append(clauses, e.cache())
	if i.MayCostMore() {
		clauses = append(clauses, counted("the telemetry cannot tell whether %s more requests missed", e.Undecided))
	}
	return withoutBlanks(clauses)
}

// Advice is the first thing to try, in a sentence with no full stop.
func (i Incident) Advice() string {
	e := &i.Evidence
	switch {
	case i.Cause == Outage && len(i.Replicas) > 1:
		return "Look in the pods' events for what stopped them all at once, such as a rollout or a node that they share"
	case i.Cause == Outage:
		return "Look in the pod's events and last log for why it stopped, and run a second replica"
	case i.Cause == Stall, len(e.Frozen) > 0:
		return "Look in the engine's log for a hung worker or KV transfer, and give it a liveness probe that asks for a token"
	case len(e.Died) > 0:
		return "Look in the pod's events and last log for why it stopped, and let pods drain before they stop"
	case i.Cause == OneReplica && len(e.Slow) == 0:
		return "Look in the pod's events for why it stopped, and keep enough replicas to lose one"
	case i.Cause == OneReplica:
		return "Take the replica out of service, and compare its GPU, node and share of the traffic with its peers'"
	case i.Cause == SlowerEngine:
		return "Look for another process on the GPU, for throttling, and for a release or setting that changed then"
	case e.cache() != "":
		return "Give the KV cache more memory or add replicas, or lower the most requests that run at once"
	case i.Cause == MoreTraffic:
		return "Add replicas or scale out sooner, or limit the rate of the callers that surged"
	case i.Cause == LongerRequests:
		return "Find the callers whose requests grew, and cap their tokens or give them replicas of their own"
	case e.ErrorShare >= mostMisses:
		return "Look in the engines' logs for the errors"
	case e.lostEngines() > 0:
		return "Find out why there were fewer replicas, and keep enough to lose one"
	default:
		return "Look at what was deployed or changed at that time"
	}
}

func (i Incident) stall() (clauses []string) {
	e := &i.Evidence
	if e.StalledSeconds == 0 {
		return []string{fmt.Sprintf("%s started no request for %s", subject(i.Replicas), duration(e.StarvedSeconds)), e.queue()}
	}
	return []string{fmt.Sprintf("%s held requests and made no token for %s", subject(i.Replicas), duration(e.StalledSeconds)), e.unserved()}
}

func (i Incident) replicaAtFault() string {
	e := &i.Evidence
	if len(e.Died) > 0 {
		return fmt.Sprintf("%s stopped with about %.0f requests in flight", subject(e.Died), e.Unserved)
	}
	if len(e.Slow) == 0 {
		return subject(i.Replicas) + " stopped taking requests, and the rest did not keep up"
	}
	return fmt.Sprintf("on %s, %s of requests missed, against %s on the other replicas",
		assess.Named(i.Replicas), numbers.WholePercent(min(1, e.MissedShare)), numbers.WholePercent(e.PeersMissedShare))
}

// findings is all that was seen, where it decides nothing.
func (e *Evidence) findings() (clauses []string) {
	if len(e.Frozen) > 0 {
		const frozen = "%s showed requests and made no token for %s, which is a hang or a stale gauge"
		return []string{fmt.Sprintf(frozen, subject(e.Frozen), duration(e.FrozenSeconds)), e.queue()}
	}
	if e.ErrorShare >= mostMisses {
		clauses = append(clauses, "most of the misses were errors or refusals")
	}
	if !e.Traffic.known() {
		return append(clauses, "no calm traffic was seen before it to compare with", e.queue())
	}
	if e.lostEngines() > 0 {
		clauses = append(clauses, fmt.Sprintf("the replicas fell from %.0f to %.0f", e.Engines.Calm, e.Engines.Spell))
	}
	clauses = append(clauses, e.traffic(), e.lengths())
	if e.Pace.rose(slowerPace) {
		clauses = append(clauses, fmt.Sprintf("a token took %s times as long", figure(e.Pace.ratio())))
	}
	return append(clauses, e.queue())
}

func (e *Evidence) traffic() string {
	switch t := e.Traffic; {
	case !t.known():
		return ""
	case t.rose(leastRise):
		return "traffic rose " + fromTo(t) + " requests a second"
	case t.fell(leastRise):
		return "traffic fell " + fromTo(t) + " requests a second"
	case max(t.ratio(), 1/t.ratio()) >= leastRise:
		return "traffic went " + fromTo(t) + " requests a second, which may be chance"
	default:
		return "traffic did not change"
	}
}

func (e *Evidence) lengths() string {
	var grew []string
	if e.Prompts.rose(leastRise) {
		grew = append(grew, "the mean prompt grew "+fromTo(e.Prompts)+" tokens")
	}
	if e.Answers.rose(leastRise) {
		grew = append(grew, "the mean answer grew "+fromTo(e.Answers)+" tokens")
	}
	return join(grew, ", and ")
}

func (e *Evidence) queue() string { return counted("the queue reached %s", e.Queue) }

func (e *Evidence) unserved() string {
	return counted("going by the traffic before, about %s requests were lost or turned away", e.Unserved)
}

func (e *Evidence) cache() string {
	preempted := counted("requests were preempted %s times", e.Preemptions)
	switch {
	case preempted != "": // Nothing else makes an engine preempt, whether or not a scrape caught it.
		return "the KV cache was full, and " + preempted
	case e.FullCache:
		return "the KV cache was full"
	default:
		return ""
	}
}

// counted is empty for a count too small to speak of in the plural.
func counted(format string, count float64) string {
	if math.Round(count) <= 1 {
		return ""
	}
	return fmt.Sprintf(format, numbers.Count(count))
}

func fromTo(c Change) string { return "from " + figure(c.Calm) + " to " + figure(c.Spell) }

// figure has two significant digits.
func figure(v float64) string { return numbers.Decimals(v, 1-int(math.Floor(math.Log10(v)))) }

func duration(seconds float64) string {
	return view.Length(time.Duration(math.Round(seconds)) * time.Second)
}

func subject(names []string) string {
	if len(names) == 1 {
		return "replica " + names[0]
	}
	return "replicas " + assess.Named(names)
}

func join(clauses []string, between string) string {
	return strings.Join(withoutBlanks(clauses), between)
}

func withoutBlanks(clauses []string) []string {
	return slices.DeleteFunc(clauses, func(c string) bool { return c == "" })
}
