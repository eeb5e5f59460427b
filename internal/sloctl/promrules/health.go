package promrules

const (
	servingNow = `slo:engines:count{slo_engine_health="serving"} > 0`
	stalled    = `sum without (slo_engine_health) (slo:engines:count{slo_engine_health="stalled"})`
	down       = `sum without (slo_engine_health) (slo:engines:count{slo_engine_health="down"})`

	// restartTime is how long a Collector may be away, and how long it then needs to see what is wrong.
	restartTime = "90s"
	// servingGrace is how long a vanished Collector's engines still count as serving. SLOOutage's hold makes up restartTime.
	servingGrace = "75s"

	// unwatchedHold outlasts a restart, and still pages within two minutes for sidecars that die with their pods.
	unwatchedHold = "75s"

	// lostCollectors allows for the engines' own up, which a Collector's exporter passes on under its job and instance.
	lostCollectors = `max by (job, instance) (up) == 0`

	// blind has the groups whose quiet is no sign of recovery.
	blind = "slo:blind:info"
)

// health judges each group's engines over all Collectors. A series has only the labels of its
// own component's dimensions, so one rule by the labels of all components keeps the groups of each.
func (o Options) health() Group {
	rules := []Rule{
		record("slo:engines:count", `sum by ($dimensions, slo_engine_health) (slo_engines)`),
		record("slo:unserving_engines:count", `sum without (slo_engine_health) (slo:engines:count{slo_engine_health!="serving"})`),
		record("slo:serving_engines:count", `sum by ($dimensions) (
			slo_engines{slo_engine_health="serving"} or last_over_time(slo_engines{slo_engine_health="serving"}[`+servingGrace+`]))`),
		// Its last value tells whether a group that no longer serves was in use or idle. A stalled engine holds requests.
		record("slo:traffic_while_serving:increase5m", stalled+` > 0
			or max by ($dimensions) (increase(slo_engine_requests_total[5m]) or increase(slo_requests_total[5m]) or 0 * slo_engines)
				and on ($dimensions) `+servingNow+`
			or last_over_time(slo:traffic_while_serving:increase5m[10m]) and `+down+` > 0`),
		record("slo:last_traffic:increase5m", `last_over_time(slo:traffic_while_serving:increase5m[$memory])`),
		outage(),
		// For each Collector with a serving engine, the size of the fleet. It stays while that Collector fails its scrapes.
		record("slo:collector_fleet:engines", `group by ($dimensions, job, instance) (slo_engines{slo_engine_health="serving"} > 0)
				* on ($dimensions) group_left () sum without (slo_engine_health) (slo:engines:count)
			or slo:collector_fleet:engines and on (job, instance) `+lostCollectors),
		// A group that has only spans is not reported until its next request, so only the loss of all Collectors shows.
		record("slo:traffic_while_reported:increase5m", `max by ($dimensions) (slo:offered:increase5m) and on () slo_criterion_limit_seconds`),
		// A Collector that is scaled down with its engine leaves the scrape targets, and one that is lost does not.
		record("slo:unwatched:info", `group by ($dimensions) (
			slo:last_traffic:increase5m > 0 unless ignoring (slo_engine_health) slo:engines:count
			or last_over_time(slo:traffic_while_reported:increase5m[$memory]) > 0 unless on () slo_criterion_limit_seconds
			or (slo:collector_fleet:engines and on (job, instance) `+lostCollectors+`)
				> on ($dimensions) group_left () (sum without (slo_engine_health) (slo:engines:count) and slo:last_traffic:increase5m > 0))`),
		record(blind, `group without () (`+unserved+` or max_over_time(slo:unwatched:info[`+restartTime+`]))`),
		troubleRule(),
		record("slo:overdue:requests", `sum by ($group) (slo_engine_overdue)`),
	}
	for _, a := range healthAlerts {
		rules = append(rules, o.rule(a))
	}
	return Group{Name: "slo_engines", Rules: rules}
}

// unserved has the groups that were in use, and of which no engine is now known to serve.
const unserved = `(slo:last_traffic:increase5m > 0 unless ignoring (slo_engine_health) ` + servingNow + `)`

// outage has the groups that were in use, and whose last report had no serving engine. Its value is the engines that are stalled or down.
// Where the rules never saw the group serve, a Collector that reports no engine at all vouches for its traffic.
// One failed scrape of an engine can be one sample, which outlasts the hold if Prometheus scrapes seldom, so it takes two.
func outage() Rule {
	return record("slo:outage:engines", `(slo:unserving_engines:count or 0 * slo:last_traffic:increase5m)
		and last_over_time(slo:serving_engines:count[$memory]) == 0
		and (slo:last_traffic:increase5m > 0 or slo:unserving_engines:count == 0 unless slo:last_traffic:increase5m)
		unless on ($dimensions) (slo:unserving_engines:count > 0)
			>= on ($dimensions) sum by ($dimensions) (sum_over_time(slo_engines{slo_engine_health!="serving"}[`+twoSlowScrapes+`]))`)
}

// idleAndDown has the groups whose engines have all been down for five minutes, which no scale to zero takes.
const idleAndDown = `min_over_time(slo:unserving_engines:count[5m]) > 0 and slo:unserving_engines:count > 0 and slo:unserving_engines:count offset 5m > 0
	and max_over_time(slo:serving_engines:count[5m]) == 0`

var healthAlerts = []alert{
	{
		name: "SLOOutage", severity: page, hold: "15s", keptWhile: blind,
		expr:         `slo:outage:engines or ` + idleAndDown,
		summary:      "no engine serves: {{ if gt $value 0.0 }}{{ $value }} stalled or down{{ else }}all are gone{{ end }}.",
		namesEngines: true,
	},
	{
		name: "SLOUnwatched", severity: page, hold: unwatchedHold, keptWhile: unserved,
		expr:    `slo:unwatched:info`,
		summary: "it had traffic, and no Collector reports it, or some of its engines, any more.",
	},
	{
		name: "SLOEngineStalled", severity: page, hold: "15s", keptWhile: blind,
		expr:         stalled + ` > 0`,
		summary:      "engines hold requests and produce no tokens: {{ $value }} stalled.",
		namesEngines: true,
	},
	{
		name: "SLORequestsOverdue", severity: page, hold: "15s", keptWhile: blind,
		expr:         `slo:overdue:requests > 0 >= $minRequests`,
		summary:      `{{ $value | printf "%.0f" }} requests are still held, and already past a limit.`,
		namesEngines: true,
	},
	{
		name: "SLOEngineDown", severity: ticket, hold: "2m",
		expr:         down + ` > 0 and slo:serving_engines:count > 0`,
		summary:      "engines do not answer scrapes, while others serve: {{ $value }} down.",
		namesEngines: true,
	},
	{
		name: "SLOEngineSlow", severity: ticket, hold: "5m",
		expr:    `max by ($dimensions, slo_engine_name) (slo_engine_trouble{slo_trouble="slow"}) > 0`,
		summary: "this engine misses more than its peers.",
	},
}
