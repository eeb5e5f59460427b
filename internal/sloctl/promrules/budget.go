package promrules

// outageCost estimates the requests that an outage turns away. A Collector's own estimate will not do, since
// it knows only its own engines, and may die with them. A client policy sees those requests itself.
func outageCost() Group {
	return Group{Name: "slo_outage_cost", Rules: []Rule{
		// The last moments before an outage is noticed have no traffic, so the highest rate of that time is taken.
		record("slo:demand_while_serving:rate5m", `max without (slo_criterion_key, slo_seen_by) (
				max_over_time(slo:offered:increase5m{slo_seen_by="engine"}[90s]) or max_over_time(slo:ended:increase5m[90s])
			) / 300 and on ($dimensions) `+servingNow+` unless on (slo_policy_name) `+clientPolicies+`
			or last_over_time(slo:demand_while_serving:rate5m[10m]) and on ($dimensions) slo:unserving_engines:count > 0`),
		record("slo:demand_in_outage:rate5m", `last_over_time(slo:demand_while_serving:rate5m[$memory]) and on ($dimensions) slo:outage:engines`),
		// Clients that leave a stalled engine are counted already.
		record("slo:turned_away:rate", `clamp_min(slo:demand_in_outage:rate5m
				- on ($group) sum by ($group) (rate(slo_offered_requests_total{slo_outcome="missed", slo_seen_by="engine"}[`+twoSlowScrapes+`])), 0)
			or on ($group) slo:demand_in_outage:rate5m`),
		// A subquery's step makes a sum of rates a count, whatever the evaluation interval is.
		record("slo:turned_away:increase5m", `sum_over_time(slo:turned_away:rate[5m:15s]) * 15`),
	}}
}

// budget records what certain misses and outages have left of each target's error budget.
func budget() Group {
	return Group{Name: "slo_budget", Interval: longInterval, Rules: append(missRules("30d"),
		record("slo:unknown:increase30d", "max without (slo_seen_by) ("+offered(`slo_outcome="unknown"`, "30d")+")"),
		// These are the requests that the miss share is of.
		record("slo:budgeted:increase30d", `max without (slo_seen_by) (
			(0 * slo:offered:increase30d{slo_seen_by="engine"} + `+ofGroup+` (slo:ended:increase30d + slo:lost:increase30d)) > slo:offered:increase30d
			or slo:offered:increase30d)`),
		record("slo:turned_away:increase30d", `0 * slo:budgeted:increase30d + `+ofGroup+` sum_over_time(slo:turned_away:increase5m[30d:5m])
			or 0 * slo:budgeted:increase30d`),
		// The unknown include what the Collectors took for turned away, which must not be added again.
		record("slo:error_budget_left:ratio_30d", `1 -
			((slo:certain_miss:ratio_rate30d * slo:budgeted:increase30d or 0 * (slo:turned_away:increase30d > 0)) + slo:turned_away:increase30d)
			/ (slo:budgeted:increase30d + clamp_min(slo:turned_away:increase30d - slo:unknown:increase30d or slo:turned_away:increase30d, 0))
			/ `+ofTarget+` (slo:allowed_miss:ratio > 0)`),
	)}
}
