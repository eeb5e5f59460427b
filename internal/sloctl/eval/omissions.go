package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/requests"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// maxReasons bounds those of one kind that an evaluation lists.
const maxReasons = 5

// omissions are the input that was left out, and may have held requests.
type omissions []string

func (o *omissions) add(why string) {
	if len(*o) < maxReasons && !slices.Contains(*o, why) {
		*o = append(*o, why)
	}
}

func (e *evaluator) noteResults(results requests.Results) {
	e.repeats.dropped += results.Duplicate
	e.sawEngineRequests = e.sawEngineRequests || results.OfEngines
	if results.ConditionErrors > 0 {
		e.omissions.add("spans on which a condition could not be evaluated were left out")
	}
}

// leaveOut warns of input that may have held requests, and keeps the gate from passing.
func (e *evaluator) leaveOut(why string) {
	e.warn(why)
	e.omissions.add(why)
}

type policyDimension struct {
	policy *policy.Policy
	name   string
}

// noteOmissions tells each evaluation what was left out of it, and what was mixed in it.
func (e *evaluator) noteOmissions() {
	if e.engines.tracker.TakePointCounts()[scrape.OverLimit] > 0 {
		e.omissions.add("engines past the limit were left out")
	}
	if e.repeats.dropped > 0 {
		e.warn(fmt.Sprintf("%d repeated spans or log records were counted once", e.repeats.dropped))
	}
	found := map[policyDimension]bool{}
	for _, evaluation := range e.evaluations {
		for _, pair := range evaluation.Group {
			found[policyDimension{evaluation.Policy, pair[0]}] = true
		}
	}
	for _, evaluation := range e.evaluations {
		evaluation.leftOut, evaluation.mixed = e.omissions, e.whyMixed(evaluation, found)
		for _, why := range evaluation.mixed {
			e.warnOnce(evaluation.Policy, why)
		}
	}
}

// whyMixed returns the ways in which good requests may hide bad ones. Found has each policy's dimensions that have a value.
func (e *evaluator) whyMixed(evaluation *Evaluation, found map[policyDimension]bool) (reasons []string) {
	if evaluation.Requests.Total() == 0 && evaluation.Engines == nil && evaluation.Counts == nil {
		return nil
	}
	if evaluation.Overflow {
		reasons = append(reasons, fmt.Sprintf("the groups past the first %d are merged into one: group by less, or raise cardinality_limit in --config", e.Config.CardinalityLimit))
	}
	for _, name := range e.Expected {
		if found[policyDimension{evaluation.Policy, name}] {
			continue
		}
		why := fmt.Sprintf("no request has the attribute %q, so nothing is grouped by it", name)
		if strings.Contains(name, ",") {
			why += ": give --by once for each attribute"
		}
		reasons = append(reasons, why)
	}
	if why := e.repeats.doubt(); why != "" && evaluation.Run == "" {
		reasons = append(reasons, why)
	}
	if evaluation.Engines != nil && len(e.engines.batches) > 0 && e.engines.textServers > 0 {
		reasons = append(reasons, "engine metrics come both as OTLP and as Prometheus text, so an engine may count twice: give one kind")
	}
	return reasons
}
