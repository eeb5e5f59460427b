package promrules

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
)

const (
	finished = `{slo_engine_result="finished"}`
	ended    = `{slo_engine_result=~"finished|failed"}`

	doubted      = "slo:doubted:info"
	noneFinished = "slo:none_finished:zero"
)

// offeredFigures records the attainments that include the requests that left no span.
func (o Options) offeredFigures() Group {
	rules := []Rule{
		record("slo:results:rate5m", `sum by ($group, slo_engine_result) (rate(slo_engine_requests_total[5m]))`),
		record("slo:observations:rate5m", `sum by ($group, slo_criterion_key, slo_criterion_outcome) (
			rate(slo_aggregate_observations_total{slo_criterion_key!="server.itl"}[5m]))`),
		record("slo:engine_offered:rate5m", `sum without (slo_engine_result) (slo:results:rate5m or slo:overdue:requests / 300)`),
		record("slo:wanted:rate5m", offeredBut("stopped|unknown")),
		// Each Collector counts the outages of its own engines, so where a group has several, or none any more, only the gauges can tell.
		record("slo:fleet_outage:ratio_5m", `clamp_max(count_over_time(slo:outage:engines[5m:15s]) / 20, 1) unless ignoring (slo_engine_health) slo:engines:count
			or avg_over_time((sum without (slo_engine_health) (slo:engines:count{slo_engine_health="serving"}) == bool 0)[5m:15s])
				and on ($dimensions) count by ($dimensions) (rate(slo_engine_outage_seconds_total[5m])) > 1
			or min by ($dimensions) (rate(slo_engine_outage_seconds_total[5m]))`),
		// A gateway's results include the requests that met an outage.
		record("slo:outage:ratio_5m", `group without () (slo:engine_offered:rate5m or slo:demand_in_outage:rate5m)
			* on ($dimensions) group_left () slo:fleet_outage:ratio_5m > 0
			unless on (slo_policy_name) (`+clientPolicies+` unless on (slo_policy_name) `+serverPolicies+`)`),
		// A Collector that has a doubt withholds its lower bound in every window.
		record(doubted, `group by (slo_policy_name) (slo_offered_attainment_ratio unless ignoring (slo_bound, slo_window) slo_offered_attainment_ratio{slo_bound="lower"})`),
		record(noneFinished, eachGroup.zeroIfNoneFinished()),
		o.endedOfDemand(),
	}
	rules = append(rules, o.policyAttainment(lower), o.policyAttainment(upper))
	rules = append(rules, o.aggregateAttainment()...)
	return Group{Name: "slo_offered", Rules: append(rules, o.groupAttainment()...)}
}

func (l level) results(selector string) string {
	return l.sum("slo_engine_result", "slo:results:rate5m"+selector)
}

// offeredBut is the rate of offered requests but for some kinds of abandoned ones.
func offeredBut(kinds string) string {
	return `slo:engine_offered:rate5m - on ($group) group_left () sum by ($group) (rate(slo_abandoned_total{slo_abandoned_kind=~"` + kinds + `"}[5m]))
		or slo:engine_offered:rate5m`
}

// counted is the rate of the requests that a lower bound is of.
func (o Options) counted(l level) string {
	if o.IgnoreStopped {
		return "(" + l.sum("", "("+offeredBut("stopped")+")") + " > 1e-9)"
	}
	return l.sum("", "slo:engine_offered:rate5m")
}

// wanted is the rate of offered requests but for those that may have been stop buttons, where that is more than a rounding error.
func (l level) wanted() string { return "(" + l.sum("", "slo:wanted:rate5m") + " > 1e-9)" }

// outage takes the worst group's for a whole policy.
func (l level) outage() string { return l.aggregate("max", "", "slo:outage:ratio_5m") }

func (l level) uptime() string { return "clamp_min(1 - " + l.outage() + ", 0)" }

func (l level) unlessFinished(expr string) string {
	return fmt.Sprintf("(%s unless %s > 0)", expr, l.results(finished))
}

// zeroIfNoneFinished has a value only where none finished, though requests were wanted or no engine served. That holds whatever other evidence is missing.
func (l level) zeroIfNoneFinished() string {
	return l.unlessFinished(fmt.Sprintf("0 * (%s or %s)", l.wanted(), l.outage()))
}

// shareOfOffered is a bound on the share of offered requests that had one of the results.
func (o Options) shareOfOffered(l level, bound, results string) string {
	if bound == upper {
		return fmt.Sprintf("clamp_max(%s / %s, 1)", l.results(results), l.wanted())
	}
	return lesser(fmt.Sprintf("clamp_max(%s, 1)", share(l.results(results), o.counted(l))), l.uptime())
}

// endedOfDemand is the least share of a policy's requests that can have ended. In an outage they include those that were killed or
// turned away, which are the unknown that neither spans nor engines account for. At other times another Collector's engines got those.
func (o Options) endedOfDemand() Rule {
	const unseen = `clamp_min(sum by (slo_policy_name) (rate(slo_offered_requests_total{slo_outcome="unknown", slo_seen_by="engine"}[5m])
		or -slo:requests:rate5m{slo_outcome="unknown"} or -rate(slo_abandoned_total{slo_abandoned_kind="unknown"}[5m])), 0)`
	// A label keeps the two shares apart until the lesser is taken.
	return record("slo:ended_of_demand:ratio_5m", fill(`min without (least) (clamp_max($ended / (($seen + ($unseen and $outage) or $seen) > 0), 1)
			or label_replace($uptime, "least", "uptime", "", ""))`,
		"$ended", eachPolicy.results(ended), "$seen", o.counted(eachPolicy), "$unseen", unseen, "$outage", eachPolicy.outage(), "$uptime", eachPolicy.uptime()))
}

// policyAttainment sums the groups first, since spans and engines need not name theirs alike.
func (o Options) policyAttainment(bound string) Rule {
	shareEnded := "slo:ended_of_demand:ratio_5m"
	if bound == upper {
		shareEnded = o.shareOfOffered(eachPolicy, upper, ended)
	}
	scaled := fmt.Sprintf("%s * %s", eachPolicy.attainment(bound), shareEnded)
	// Where none finished and it is no outage, all were stop buttons, which say nothing either way.
	stopButtons := fmt.Sprintf("0 * (%s > 0)", eachPolicy.results(""))
	if bound == upper {
		stopButtons += " + 1"
	}
	expr := fmt.Sprintf("(%s or %s or (%s)) unless on (slo_policy_name) %s",
		eachPolicy.zeroIfNoneFinished(), eachPolicy.unlessFinished(stopButtons), eachPolicy.ifMeasurable(bound, scaled), clientPolicies)
	if bound == lower {
		expr += " unless " + doubted
	}
	if !o.Traced {
		expr += " and on (slo_policy_name) slo:requests:rate5m"
	}
	return bounded("slo:offered_attainment:ratio_rate5m", bound, expr)
}

// aggregateAttainment bounds the joint share by histograms alone, as the Collector's slo.aggregate.attainment does.
func (o Options) aggregateAttainment() []Rule {
	const name = "slo:aggregate_attainment:ratio_rate5m"
	shares := func(outcomes string) string {
		return share(eachGroup.sum("slo_criterion_outcome", "slo:observations:rate5m{"+outcomes+"}"), eachGroup.sum("slo_criterion_outcome", "slo:observations:rate5m"))
	}
	parts := []string{
		"$certain", shares(`slo_criterion_outcome="pass"`),
		"$possible", shares(`slo_criterion_outcome=~"pass|unknown"`),
		"$upperBound", eachGroup.sum(promdata.BoundLabel, name+`{slo_bound="upper"}`),
	}
	// Completion alone says nothing of latency, so the upper bound needs one observed criterion. Spans do better for a server policy.
	highest := `(` + noneFinished + `
			or min without (slo_criterion_key) ($possible or ` + o.shareOfOffered(eachGroup, upper, finished) + `) and ignoring (slo_criterion_key) slo:criteria_observed:count)
		unless on (slo_policy_name) (slo:requests:rate5m unless on (slo_policy_name) ` + clientPolicies + `)`
	// The lower bound needs them all, unless the upper bound leaves it no room.
	lowest := `$upperBound == 0
		or clamp_min(1 - sum without (slo_criterion_key) (1 - ($certain or ` + o.shareOfOffered(eachGroup, lower, finished) + `)), 0) and $upperBound
			and slo:criteria_observed:count >= on (slo_policy_name) group_left () count by (slo_policy_name) (slo:criterion:info{slo_criterion_key!="server.itl"})`
	return []Rule{
		record("slo:criteria_observed:count", fill(`count without (slo_criterion_key) ($certain)`, parts...)),
		bounded(name, upper, fill(highest, parts...)),
		bounded(name, lower, fill(lowest, parts...)),
	}
}

// groupAttainment takes the worst witness of each group's offered requests.
func (o Options) groupAttainment() []Rule {
	const name, counted = "slo:group_offered_attainment:ratio_rate5m", "slo:counted_attainment:ratio_rate5m"
	const doubtedGroups = `(slo:engine_offered:rate5m and on (slo_policy_name) ` + doubted + ` unless on ($group) slo_aggregate_attainment_ratio{slo_bound="lower"})`
	outcomes := ""
	if o.IgnoreStopped {
		outcomes = `{slo_outcome!="stopped"}`
	}
	met := eachGroup.sum("slo_outcome", `slo:outcomes:rate5m{slo_outcome="met"}`)
	all := eachGroup.sum("slo_outcome", "slo:outcomes:rate5m"+outcomes)
	// Overdue requests are in no counter until they end.
	lessOverdue := func(bound string) string {
		figure := eachGroup.sum(promdata.BoundLabel, fmt.Sprintf("%s{slo_bound=%q}", counted, bound))
		return fmt.Sprintf("(%s * slo:not_overdue:ratio_5m or %[1]s)", figure)
	}
	return []Rule{
		record("slo:outcomes:rate5m", `sum by ($group, slo_seen_by, slo_outcome) (rate(slo_offered_requests_total[5m]))`),
		record("slo:not_overdue:ratio_5m", share(eachGroup.results(""), "slo:engine_offered:rate5m")+" unless on (slo_policy_name) "+clientPolicies),
		// Where the requests that finished are in a group of another name, none met here, and that says nothing.
		bounded(counted, lower, fmt.Sprintf(`min without (slo_seen_by) (%s unless (%s == 0 and %s < ignoring (slo_seen_by) group_left () %s))`,
			share(met, all), met, all, eachGroup.results(finished))),
		bounded(counted, upper, `1 - max without (slo_criterion_key, slo_seen_by) (slo:seen_miss:ratio_rate5m{slo_criterion_key="joint"})`),
		bounded(name, lower, fmt.Sprintf("(%s or %s < %s or %[3]s) unless on ($group) %[4]s", noneFinished, eachGroup.uptime(), lessOverdue(lower), doubtedGroups)),
		bounded(name, upper, noneFinished+" or "+lessOverdue(upper)),
	}
}
