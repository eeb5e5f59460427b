package promrules

import "fmt"

// The shares beyond which evidence counts as lost, and clients as driven away.
const maxUnknown, minCoverage, maxLost = 0.1, 0.9, 0.05

const (
	recentSpans        = "slo:requests:increase15m"
	recentResults      = "slo:results:increase15m"
	recentObservations = "slo:observations:increase15m"
)

// evidence covers the ways in which the burn alerts can stay silent through trouble.
func (o Options) evidence() Group {
	rules := []Rule{
		record(recentSpans, `sum by ($group, slo_outcome) (increase(slo_requests_total[15m]))`),
		record(recentResults, `sum by ($group, slo_engine_result) (increase(slo_engine_requests_total[15m]))`),
		record(recentObservations, `sum by ($group, slo_criterion_key, slo_criterion_outcome) (increase(slo_aggregate_observations_total[15m]))`),
	}
	for _, a := range []alert{noData(), evidenceUnknown(), o.spanCoverageLow(), o.abandoned(), rejected(), groupsOverflow, queueBreached} {
		rules = append(rules, o.rule(a))
	}
	return Group{Name: "slo_evidence", Rules: rules}
}

// guarded compares a share, if its whole is enough requests.
func guarded(part, whole, comparison string, limit float64) string {
	return fmt.Sprintf("(%s) / (%s > 0 >= $minRequests) %s %v", part, whole, comparison, limit)
}

// noData has no policy's name if no Collector has ever reported one.
func noData() alert {
	// The engines' results are nothing to a policy that has client criteria too. gglib has no counters, so its gauge is data.
	data := recentSpans + ` > 0 or ` + recentObservations + `{slo_criterion_key=~"client[.].+"} > 0 or slo_engine_queue_breached
		or ` + recentResults + ` > 0 unless on (slo_policy_name) (` + clientPolicies + ` and on (slo_policy_name) ` + serverPolicies + `)`
	return alert{
		name: "SLONoData", severity: ticket, hold: "5m",
		expr:    `group by (slo_policy_name) (slo:criterion:info) unless on (slo_policy_name) (` + data + `) or absent(slo:criterion:info)`,
		summary: "nothing was counted for 15m. Either there is no traffic, or its telemetry does not arrive.",
	}
}

func evidenceUnknown() alert {
	inSpans := guarded(eachGroup.sum("slo_outcome", recentSpans+`{slo_outcome="unknown"}`), eachGroup.sum("slo_outcome", recentSpans), ">", maxUnknown)
	inHistograms := share(eachGroup.sum("slo_criterion_outcome", recentObservations+`{slo_criterion_outcome="unknown"}`), eachGroup.sum("slo_criterion_outcome", recentObservations))
	return alert{
		name: "SLOEvidenceUnknown", severity: ticket, hold: "10m",
		// Where spans come, they judge what a bucket cannot.
		expr: fmt.Sprintf("%s or %s > %v and ignoring (slo_criterion_key) %s >= $minRequests unless on (slo_policy_name) %s > 0",
			inSpans, inHistograms, maxUnknown, eachGroup.sum("slo_engine_result", recentResults), recentSpans),
		summary: "{{ $value | humanizePercentage }} {{ if $labels.slo_criterion_key }}of observations lie in the bucket that the limit cuts; move the limit to a bound." +
			"{{ else }}of requests cannot be judged; slo_unknowns_total has the reason.{{ end }}",
	}
}

func (o Options) spanCoverageLow() alert {
	spans, all := eachPolicy.sum("", recentSpans), eachPolicy.sum("", recentResults+ended)
	if o.Traced {
		spans += " or 0 * " + all
	}
	return alert{
		name: "SLOSpanCoverageLow", severity: ticket, hold: "10m",
		expr:    guarded(spans, all, "<", minCoverage) + " unless on (slo_policy_name) " + clientPolicies,
		summary: "only {{ $value | humanizePercentage }} of the requests that the engines finished have a span.",
	}
}

func manyEndedAs(result string) string {
	return guarded(eachGroup.sum("slo_engine_result", fmt.Sprintf("%s{slo_engine_result=%q}", recentResults, result)),
		eachGroup.sum("slo_engine_result", recentResults), ">", maxLost)
}

func (o Options) abandoned() alert {
	a := alert{
		name: "SLORequestsAbandoned", severity: ticket, hold: "2m", expr: manyEndedAs("abandoned"),
		summary: "clients gave up on {{ $value | humanizePercentage }} of requests. Stop buttons count too.",
	}
	if o.PageOnAbandoned {
		a.severity, a.keptWhile = page, blind
	}
	return a
}

func rejected() alert {
	return alert{
		name: "SLORequestsRejected", severity: page, hold: "2m", keptWhile: blind, expr: manyEndedAs("rejected"),
		summary: "the engines or the gateway refused {{ $value | humanizePercentage }} of requests.",
	}
}

var (
	groupsOverflow = alert{
		name: "SLOGroupsOverflow", severity: ticket, hold: "5m",
		expr:    eachPolicy.sum("", recentSpans+`{otel_metric_overflow="true"} or `+recentResults+`{otel_metric_overflow="true"}`) + " > 0",
		summary: "there are more groups than cardinality_limit, so some share the overflow group, where one that fails can go unseen.",
	}
	queueBreached = alert{
		name: "SLOQueueBreached", severity: ticket, hold: "5m",
		expr:    `sum by ($group) (slo_engine_queue_breached) > 0`,
		summary: "requests keep waiting in gglib's queue past the limit.",
	}
)
