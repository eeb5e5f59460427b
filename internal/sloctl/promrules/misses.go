package promrules

import "fmt"

// acuteWindow may hold a single sample, and then has no increase, not even 0.
const acuteWindow = "1m"

// increase sums an expression of $window over the Collectors.
func increase(by, expr, window string) string {
	over := func(window string) string { return fmt.Sprintf("sum by (%s) (%s)", by, fill(expr, "$window", window)) }
	if window == acuteWindow {
		return fmt.Sprintf("%s or %s * 60 / 150", over(window), over(twoSlowScrapes))
	}
	return over(window)
}

// offered counts the requests of some outcomes, for each target and each witness.
func offered(outcomes, window string) string {
	return increase("$group, slo_criterion_key, slo_seen_by", fill(
		asJoint(`increase(slo_offered_requests_total{$outcomes}[$window])`)+` or increase(slo_offered_criterion_requests_total{$outcomes}[$window])`,
		"$outcomes", outcomes), window)
}

// missRules records a window's counts, and from them the share that certainly missed.
func missRules(window string) []Rule {
	return []Rule{
		record("slo:offered:increase"+window, offered(`slo_outcome!="stopped"`, window)),
		record("slo:missed:increase"+window, offered(`slo_outcome="missed"`, window)),
		record("slo:ended:increase"+window, increase("$group",
			`increase(slo_engine_requests_total{slo_engine_result=~"finished|failed"}[$window])`, window)),
		record("slo:lost:increase"+window, increase("$group",
			`increase(slo_engine_requests_total{slo_engine_result="rejected"}[$window]) or increase(slo_abandoned_total{slo_abandoned_kind="driven_away"}[$window])`, window)),
		record("slo:seen_miss:ratio_rate"+window, witnessedMisses(window)),
		// Witnesses may see the same requests, so the worst counts. The alerts' guards
		// see the one with the most requests, so any other must pass them here.
		record("slo:certain_miss:ratio_rate"+window, fill(`max without (slo_seen_by) (slo:seen_miss:ratio_rate$window and (
				slo:offered:increase$window >= $minRequests and slo:missed:increase$window > `+ofTarget+` slo:excused_misses:count
				or slo:offered:increase$window == ignoring (slo_seen_by) group_left () max without (slo_seen_by) (slo:offered:increase$window)))`, "$window", window)),
	}
}

// witnessedMisses is the share that each witness saw miss. Spans may be sampled, or be in a group of another name,
// while the lost are all counted. So where the engines ended more than was counted, the spans' share stands for all that ended.
func witnessedMisses(window string) string {
	// The counts of server.itl have no lost requests.
	const counted = `slo:offered:increase$window{slo_seen_by="engine", slo_criterion_key!="server.itl"}`
	// The share that did not miss is that of the spans, times the share that was not lost.
	return fill(fill(`1 - (clamp_max(($offered - $missed) / ($offered - $ofGroup $lost > 0.001), 1) or $offered ^ 0) * $ofGroup ($ended / ($ended + $lost))
		and $counted > 0 < $ofGroup ($ended + $lost)
		or $missed / ($offered > 0)`,
		"$counted", counted, "$ofGroup", ofGroup,
		"$offered", "slo:offered:increase$window", "$missed", "slo:missed:increase$window",
		"$ended", "slo:ended:increase$window", "$lost", "slo:lost:increase$window"), "$window", window)
}
