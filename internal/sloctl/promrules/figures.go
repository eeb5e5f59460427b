package promrules

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// These rules restate the formulas of package tally in PromQL. The parity test in the integration module compares the two.

const figureWindow = "5m"

// bound is one side of a figure, and the requests that it counts as good.
type bound struct{ name, good string }

var bounds = []bound{
	{metrics.LowerBound, is(outcomeLabel, judge.Met)},
	{metrics.UpperBound, is(outcomeLabel, judge.Met, judge.Unknown)},
}

func (w *writer) recordFigures() {
	if w.hasGateways || (w.hasEngines && !w.hasRequests) {
		w.recordAggregateAttainment()
	}
	if !w.hasRequests {
		return
	}
	for _, b := range bounds {
		record := func(name, expr string) { w.recordBound(name, b.name, w.ifMeasurable(b, w.by, expr)) }
		record("slo:attainment:ratio_rate5m", w.attainment(b, w.by))
		record("slo:goodput_requests:rate5m", w.rate(w.by, metrics.Requests, figureWindow, b.good))
		record("slo:goodput_tokens:rate5m", w.rate(w.by, metrics.Tokens, figureWindow, b.good, is(tokenTypeLabel, metrics.OutputTokens)))
		if w.hasOffered() {
			w.recordBound("slo:offered_attainment:ratio_rate5m", b.name, w.offeredAttainment(b))
		}
	}
}

func (w *writer) attainment(b bound, by string) string {
	return share(w.rate(by, metrics.Requests, figureWindow, b.good), w.rate(by, metrics.Requests, figureWindow))
}

// ifMeasurable withholds a lower bound where a criterion is unknown for every
// request, so that lack of evidence does not read as an outage.
func (w *writer) ifMeasurable(b bound, by, expr string) string {
	if b.name != metrics.LowerBound {
		return expr
	}
	byCriterion := by + ", " + criterionLabel
	return fmt.Sprintf("(%s) unless on (%s) (%s > 0 unless %s > 0)", expr, by,
		w.rate(byCriterion, metrics.CriterionRequests, figureWindow, criterionUnknown),
		w.rate(byCriterion, metrics.CriterionRequests, figureWindow, isNot(criterionOutcomeLabel, judge.CriterionUnknown)))
}

// offeredAttainment sums the groups first, since spans and engines need not name theirs alike.
func (w *writer) offeredAttainment(b bound) string {
	scaled := fmt.Sprintf("(%s) * (%s)", w.attainment(b, policyLabel), w.shareOfOffered(b.name, policyLabel, ended))
	// Where none finished and it is no outage, all were stop buttons, which say nothing either way.
	stopButtons := fmt.Sprintf("0 * (%s > 0)", w.rate(policyLabel, metrics.EngineRequests, figureWindow))
	if b.name == metrics.UpperBound {
		stopButtons += " + 1"
	}
	return fmt.Sprintf("(%s) or (%s) or (%s)", w.zeroIfNoneFinished(policyLabel), w.unlessFinished(policyLabel, stopButtons), w.ifMeasurable(b, policyLabel, scaled))
}

// shareOfOffered is a bound of tally's ShareOfOffered. The outage of the worst group stands for all that by merges.
func (w *writer) shareOfOffered(bound, by, results string) string {
	requests := w.rate(by, metrics.EngineRequests, figureWindow, results)
	if bound == metrics.UpperBound {
		return fmt.Sprintf("clamp_max(%s / %s, 1)", requests, w.wanted(by))
	}
	counted := share(requests, w.rate(by, metrics.EngineRequests, figureWindow))
	if w.gatewaysGiveResults() {
		return counted
	}
	return minOf(by, counted, fmt.Sprintf("clamp_min(1 - %s, 0)", w.outageShare()))
}

// wanted is the rate of offered requests but for stop buttons, where that is more than a rounding error.
func (w *writer) wanted(by string) string {
	stopped := w.rate(by, metrics.Abandoned, figureWindow, is(kindLabel, tally.Stopped))
	return fmt.Sprintf("(%s > 1e-9)", sumOf(by, w.rate(by, metrics.EngineRequests, figureWindow), "-"+stopped))
}

// zeroIfNoneFinished has a value only where none finished, though requests were wanted or no engine served. That holds whatever other evidence is missing.
func (w *writer) zeroIfNoneFinished(by string) string {
	if w.gatewaysGiveResults() {
		return w.unlessFinished(by, "0 * "+w.wanted(by))
	}
	return w.unlessFinished(by, "0 * "+maxOf(by, w.wanted(by), w.outageShare()))
}

func (w *writer) unlessFinished(by, expr string) string {
	return fmt.Sprintf("%s unless %s > 0", expr, w.rate(by, metrics.EngineRequests, figureWindow, finished))
}

// recordAggregateAttainment bounds the joint share by histograms alone, as the Collector's slo.aggregate.attainment does.
func (w *writer) recordAggregateAttainment() {
	criteria := len(w.policy.Criteria)
	if w.policy.Keys().Has(policy.ServerITL) {
		criteria--
	}
	byCriterion := w.by + ", " + criterionLabel
	shares := func(outcomes ...judge.CriterionOutcome) string {
		return share(w.rate(byCriterion, metrics.Observations, figureWindow, notITL, is(criterionOutcomeLabel, outcomes...)),
			w.rate(byCriterion, metrics.Observations, figureWindow, notITL))
	}
	certain, possible := shares(judge.Pass), shares(judge.Pass, judge.CriterionUnknown)
	completion := func(bound string) string { return w.shareOfOffered(bound, w.by, finished) }
	observed := fmt.Sprintf("count by (%s) (%s)", w.by, certain)
	// Completion alone says nothing of latency, so the upper bound needs one observed criterion.
	upper := fmt.Sprintf("(%s) or (min by (%s) (%s or %s) and %s)", w.zeroIfNoneFinished(w.by), w.by, possible, completion(metrics.UpperBound), observed)
	// The lower bound needs them all, unless the upper bound leaves it no room.
	lower := fmt.Sprintf("(%s) == 0 or (clamp_min(1 - sum by (%s) (1 - (%s or %s)), 0) and %s == %d)", upper, w.by, certain, completion(metrics.LowerBound), observed, criteria)
	const name = "slo:aggregate_attainment:ratio_rate5m"
	w.recordBound(name, metrics.LowerBound, lower)
	w.recordBound(name, metrics.UpperBound, upper)
}

func (w *writer) recordBound(name, bound, expr string) {
	w.fast = append(w.fast, rule{Record: name, Expr: expr, Labels: map[string]string{policyLabel: w.policy.Name, boundLabel: bound}})
}

func (w *writer) hasOffered() bool { return w.hasRequests && w.hasEngines && !w.policy.CountsClients() }
