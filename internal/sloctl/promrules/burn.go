package promrules

import "fmt"

// longInterval is for the groups whose windows are days, which are dear.
const longInterval = "2m"

// burn is one multi-window alert: the long window shows that it matters, and the short one that it still goes on.
type burn struct {
	alert, severity, hold string
	long, short           string
	factor                float64
}

var (
	fastBurn      = burn{"SLOFastBurn", page, "2m", "1h", "5m", 14.4}
	sustainedBurn = burn{"SLOSustainedBurn", page, "5m", "6h", "30m", 6}
	slowBurn      = burn{"SLOSlowBurn", ticket, "30m", "3d", "6h", 1}
	// acuteBurn has one short window, so that no good hour before it can delay it.
	acuteBurn = burn{alert: "SLOAcuteBurn", severity: page, long: acuteWindow}
)

func (o Options) burnGroups() []Group {
	groups := []Group{
		{Name: "slo_fast_burn", Rules: append(missRules(fastBurn.short), o.watch(fastBurn, threshold(fastBurn.factor))...)},
		{Name: "slo_sustained_burn", Rules: append(missRules(sustainedBurn.short), o.watch(sustainedBurn, threshold(sustainedBurn.factor))...)},
		{Name: "slo_slow_burn", Interval: longInterval, Rules: o.watch(slowBurn, threshold(slowBurn.factor))},
	}
	if o.NoAcute {
		return groups
	}
	return append(groups, Group{Name: "slo_acute_burn", Rules: o.watch(acuteBurn, fmt.Sprintf("clamp_min(%s, %v)", threshold(fastBurn.factor), acuteThreshold))})
}

// watch records the long window, and alerts where the miss share is above the threshold.
func (o Options) watch(b burn, threshold string) []Rule {
	above := func(window string) string {
		return fmt.Sprintf("slo:certain_miss:ratio_rate%s > %s %s", window, ofTarget, threshold)
	}
	expr := above(b.long)
	if b.short != "" {
		expr += " and " + above(b.short)
	}
	expr += fill(` and slo:judged:increase$window >= $minRequests
		and max without (slo_seen_by) (slo:missed:increase$window) > `+ofTarget+` slo:excused_misses:count`, "$window", b.long)
	a := alert{
		name: b.alert, severity: b.severity, hold: b.hold, expr: expr, namesEngines: true,
		summary: "{{ $value | humanizePercentage }} of the last " + b.long + "'s traffic missed.",
	}
	if b.severity == page {
		a.keptWhile = blind
	}
	return append(missRules(b.long),
		record("slo:judged:increase"+b.long, "max without (slo_seen_by) (slo:offered:increase"+b.long+")"),
		o.rule(a))
}
