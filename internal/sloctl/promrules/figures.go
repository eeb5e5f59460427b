package promrules

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
)

// These rules restate the formulas of package assess in PromQL. The parity test in the integration module compares the two.

const (
	lower = "lower"
	upper = "upper"
)

// good is the requests that each bound counts as good.
var good = map[string]string{lower: `{slo_outcome="met"}`, upper: `{slo_outcome=~"met|unknown"}`}

// level is what a figure is of.
type level int

const (
	eachGroup level = iota
	eachPolicy
)

// aggregate applies the operator over a label of recorded series, and for eachPolicy over the groups too.
func (l level) aggregate(operator, label, expr string) string {
	if l == eachPolicy {
		return fmt.Sprintf("%s by (slo_policy_name) (%s)", operator, expr)
	}
	if label == "" {
		return expr
	}
	return fmt.Sprintf("%s without (%s) (%s)", operator, label, expr)
}

func (l level) sum(label, expr string) string { return l.aggregate("sum", label, expr) }

func (l level) attainment(bound string) string {
	return share(l.sum("slo_outcome", "slo:requests:rate5m"+good[bound]), l.sum("slo_outcome", "slo:requests:rate5m"))
}

// ifMeasurable withholds a lower bound where a criterion is unknown for every
// request, so that lack of evidence does not read as an outage.
func (l level) ifMeasurable(bound, expr string) string {
	if bound != lower {
		return expr
	}
	keepCriterion := "without (slo_criterion_outcome)"
	if l == eachPolicy {
		keepCriterion = "by (slo_policy_name, slo_criterion_key)"
	}
	byCriterion := func(outcomes string) string {
		return fmt.Sprintf("sum %s (slo:criterion_requests:rate5m{%s}) > 0", keepCriterion, outcomes)
	}
	unmeasurable := byCriterion(`slo_criterion_outcome="unknown"`) + " unless " + byCriterion(`slo_criterion_outcome!="unknown"`)
	return fmt.Sprintf("(%s) unless %s", expr, l.sum("slo_criterion_key", unmeasurable))
}

func bounded(name, bound, expr string) Rule {
	return record(name, expr).labelled(promdata.BoundLabel, bound)
}

// spanFigures records the figures of the requests that left a span.
func spanFigures() Group {
	rules := []Rule{
		record("slo:requests:rate5m", `sum by ($group, slo_outcome) (rate(slo_requests_total[5m]))`),
		record("slo:output_tokens:rate5m", `sum by ($group, slo_outcome) (rate(slo_tokens_total{gen_ai_token_type="output"}[5m]))`),
		record("slo:criterion_requests:rate5m", `sum by ($group, slo_criterion_key, slo_criterion_outcome) (rate(slo_criterion_requests_total[5m]))`),
	}
	for _, bound := range []string{lower, upper} {
		figure := func(name, expr string) Rule { return bounded(name, bound, eachGroup.ifMeasurable(bound, expr)) }
		rules = append(rules,
			figure("slo:attainment:ratio_rate5m", eachGroup.attainment(bound)),
			figure("slo:goodput_requests:rate5m", eachGroup.sum("slo_outcome", "slo:requests:rate5m"+good[bound])),
			figure("slo:goodput_tokens:rate5m", eachGroup.sum("slo_outcome", "slo:output_tokens:rate5m"+good[bound])))
	}
	return Group{Name: "slo_spans", Rules: rules}
}
