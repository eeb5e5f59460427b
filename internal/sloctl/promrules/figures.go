package promrules

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// The counters, as Prometheus names them.
const (
	requests          = "slo_requests_total"
	tokens            = "slo_tokens_total"
	criterionRequests = "slo_criterion_requests_total"
	observations      = "slo_aggregate_observations_total"
	engineRequests    = "slo_engine_requests_total"
)

const (
	figureWindow = "5m"
	ended        = `slo_engine_result=~"finished|failed"`
	finished     = `slo_engine_result="finished"`
	// notITL leaves out the histogram that counts gaps, and not requests.
	notITL = criterionLabel + `!="server.itl"`
)

func outcomeIs(o judge.Outcome) string { return fmt.Sprintf("slo_outcome=%q", o) }

var bounds = []struct{ name, good string }{{"lower", outcomeIs(judge.Met)}, {"upper", `slo_outcome=~"met|unknown"`}}

func (w *writer) recordFigures() {
	if !w.hasRequests {
		w.recordAggregateAttainment()
		return
	}
	byCriterion := w.by + ", " + criterionLabel
	unmeasurable := fmt.Sprintf("(%s > 0 unless %s > 0)",
		w.rate(byCriterion, criterionRequests, figureWindow, `slo_criterion_outcome="unknown"`),
		w.rate(byCriterion, criterionRequests, figureWindow, `slo_criterion_outcome!="unknown"`))
	for _, bound := range bounds {
		record := func(name, by, expr string) {
			if bound.name == "lower" { // As in the Collector, lack of evidence must not read as an outage.
				expr = fmt.Sprintf("(%s) unless on (%s) %s", expr, by, unmeasurable)
			}
			w.recordBound(name, bound.name, expr)
		}
		attainment := func(by string) string {
			return share(w.rate(by, requests, figureWindow, bound.good), w.rate(by, requests, figureWindow))
		}
		record("slo:attainment:ratio_rate5m", w.by, attainment(w.by))
		record("slo:goodput_requests:rate5m", w.by, w.rate(w.by, requests, figureWindow, bound.good))
		record("slo:goodput_tokens:rate5m", w.by, w.rate(w.by, tokens, figureWindow, bound.good, `gen_ai_token_type="output"`))
		if w.hasOffered() {
			all := w.rate(policyLabel, engineRequests, figureWindow)
			// The second half is 0 when nothing finished and something was lost.
			record("slo:offered_attainment:ratio_rate5m", policyLabel, fmt.Sprintf("(%s) * (%s) or (%s) == 0", attainment(policyLabel),
				share(w.rate(policyLabel, engineRequests, figureWindow, ended), all),
				share(w.rate(policyLabel, engineRequests, figureWindow, finished), all)))
		}
	}
}

// recordAggregateAttainment bounds the joint share by histograms alone, as the Collector's slo.aggregate.attainment does.
func (w *writer) recordAggregateAttainment() {
	criteria := len(w.policy.Criteria)
	if w.policy.Keys().Has(policy.ServerITL) {
		criteria--
	}
	if !w.hasEngines || criteria == 0 {
		return
	}
	byCriterion := w.by + ", " + criterionLabel
	shares := func(outcomes string) string {
		return share(w.rate(byCriterion, observations, figureWindow, notITL, outcomes), w.rate(byCriterion, observations, figureWindow, notITL))
	}
	completion := share(w.rate(w.by, engineRequests, figureWindow, finished), w.rate(w.by, engineRequests, figureWindow))
	certain, possible := shares(`slo_criterion_outcome="pass"`), shares(`slo_criterion_outcome=~"pass|unknown"`)
	const name = "slo:aggregate_attainment:ratio_rate5m"
	w.recordBound(name, "lower", fmt.Sprintf("clamp_min(1 - sum by (%s) (1 - (%s or %s)), 0) and count by (%[1]s) (%[2]s) == %[4]d", w.by, certain, completion, criteria))
	w.recordBound(name, "upper", fmt.Sprintf("min by (%s) (%s or %s)", w.by, possible, completion))
}

func (w *writer) recordBound(name, bound, expr string) {
	w.fast = append(w.fast, rule{Record: name, Expr: expr, Labels: map[string]string{policyLabel: w.policy.Name, "slo_bound": bound}})
}

func (w *writer) hasOffered() bool { return w.hasRequests && w.hasEngines && !w.policy.CountsClients() }
