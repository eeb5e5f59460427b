package integration

import (
	"fmt"
	"regexp"
	"strings"
)

func offeredAs(outcome, seenBy string) string {
	return fmt.Sprintf("slo_offered_requests_total{slo_outcome=%q,slo_seen_by=%q", outcome, seenBy)
}

func offeredFor(key, outcome string) string {
	return fmt.Sprintf("slo_offered_criterion_requests_total{slo_criterion_key=%q,slo_outcome=%q,slo_seen_by=%q", key, outcome, "engine")
}

var criterionSetting = regexp.MustCompile(`((?:server|client)\.\w+): (?:\{max: \w+, attainment_target: ([\d.]+))?`)

// policySeries is promtool's input for the gauges by which a Collector describes the policy p. A target of 0 is none.
func policySeries(target float64, criteria string, samples int) string {
	var input strings.Builder
	gauge := func(series string, value any) {
		fmt.Fprintf(&input, "  - {series: '%s,slo_policy_name=\"p\"}', values: %v+0x%d}\n", series, value, samples)
	}
	if target != 0 {
		gauge(`slo_target_ratio{slo_policy_digest="a"`, target)
	}
	for _, criterion := range criterionSetting.FindAllStringSubmatch(criteria, -1) {
		gauge(fmt.Sprintf("slo_criterion_limit_seconds{slo_criterion_key=%q", criterion[1]), 1)
		if criterion[2] != "" {
			gauge(fmt.Sprintf("slo_criterion_target_ratio{slo_criterion_key=%q", criterion[1]), criterion[2])
		}
	}
	return input.String()
}

// groupOrder has promtool evaluate each layer after those that it reads, which Prometheus may do an interval later.
const groupOrder = "group_eval_order: [slo_targets, slo_engines, slo_fast_burn, slo_sustained_burn, slo_slow_burn, slo_outage_cost, slo_budget, slo_spans, slo_offered, slo_evidence]\n"
