package promrules

import (
	"fmt"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
)

const (
	day          = 24 * time.Hour
	budgetPeriod = 30 * day
	// highestThreshold is the miss share at which the fastest alert fires, at most.
	highestThreshold = 0.75
	// acuteThreshold is the miss share at which SLOAcuteBurn fires, at least.
	acuteThreshold = 0.25
	// oneMiss is never a trend. A rate is extrapolated, hence the half.
	oneMiss = 1.5
	// twoSlowScrapes holds two samples where Prometheus scrapes once a minute, as it does by default.
	twoSlowScrapes = "150s"

	missShare, judged = "slo:certain_miss:ratio_rate", "slo:judged:increase"
)

// burn is one multi-window alert: the long window shows that it matters, and the short one that it still goes on.
type burn struct {
	alert, severity, hold string
	long, short           time.Duration
	factor                float64
}

var burns = []burn{
	{"SLOFastBurn", "page", "2m", time.Hour, 5 * time.Minute, 14.4},
	{"SLOSustainedBurn", "page", "5m", 6 * time.Hour, 30 * time.Minute, 6},
	{"SLOSlowBurn", "ticket", "30m", 3 * day, 6 * time.Hour, 1},
}

// acute has one short window, so that no good hour before it can delay it.
var acute = burn{alert: "SLOAcuteBurn", severity: "page", long: time.Minute}

// threshold returns the miss share above which the alert fires. With a target
// of 0.9 even an outage burns at only 10, so for a low target the factors are
// squeezed towards 1 until the greatest can be reached.
func (b burn) threshold(target float64) float64 {
	budget := 1 - target
	highest, greatest := max(highestThreshold, (1+budget)/2), burns[0].factor
	if greatest*budget <= highest {
		return b.factor * budget
	}
	return budget + (highest-budget)*(b.factor-1)/(greatest-1)
}

// watch records an objective's certain miss share and its budget, and alerts on how fast that burns.
// It returns one group's rules, in which each alert follows the series that it reads.
func (w *writer) watch(o objective) (rules []rule) {
	record := func(name string, window time.Duration, expr string) {
		r := rule{Record: name + config.FormatWindow(window), Expr: expr, Labels: map[string]string{policyLabel: w.policy.Name, criterionLabel: o.key}}
		if window > day {
			w.slow = append(w.slow, r)
		} else {
			rules = append(rules, r)
		}
	}
	over := func(window time.Duration) misses { return o.over(config.FormatWindow(window)) }
	for _, window := range []time.Duration{5 * time.Minute, 30 * time.Minute, time.Hour, 6 * time.Hour, 3 * day} {
		record(missShare, window, over(window).share)
	}
	if o.target < 1 {
		record("slo:error_budget_left:ratio_", budgetPeriod, fmt.Sprintf("1 - (%s) / %s", over(budgetPeriod).share, number(1-o.target)))
	}
	for _, b := range burns {
		record(judged, b.long, fmt.Sprintf("%s * %.0f", over(b.long).requests, b.long.Seconds()))
		rules = append(rules, w.burnAlert(o, b, b.threshold(o.target)))
	}
	if !w.NoAcute {
		// A minute that holds one sample has no rate, not even 0.
		minute, longer := over(acute.long), o.over(twoSlowScrapes)
		record(judged, acute.long, fmt.Sprintf("(%s or %s) * %.0f", minute.requests, longer.requests, acute.long.Seconds()))
		record(missShare, acute.long, fmt.Sprintf("%s or (%s unless %s)", minute.share, longer.share, minute.requests))
		rules = append(rules, w.burnAlert(o, acute, max(acuteThreshold, burns[0].threshold(o.target))))
	}
	return rules
}

func (w *writer) excusesOneMiss(target float64) bool { return target < 1 && w.MinRequests > 1 }

func (w *writer) burnAlert(o objective, b burn, threshold float64) rule {
	recorded := func(name string, window time.Duration) string {
		return w.series(name+config.FormatWindow(window), is(criterionLabel, o.key))
	}
	long, requests := recorded(missShare, b.long), recorded(judged, b.long)
	expr := fmt.Sprintf("%s > %s", long, number(threshold))
	if b.short != 0 {
		expr += fmt.Sprintf("\nand %s > %s", recorded(missShare, b.short), number(threshold))
	}
	expr += fmt.Sprintf("\nand %s >= %d", requests, w.MinRequests)
	if w.excusesOneMiss(o.target) {
		expr += fmt.Sprintf("\nand %s * %s > %v", long, requests, oneMiss)
	}
	alert := w.policyAlert(b.alert, b.severity, b.hold, expr, fmt.Sprintf("{{ $value | humanizePercentage }} of the last %s's %s missed (%s); the target of %s allows %s.",
		config.FormatWindow(b.long), o.counted(), o.key, number(o.target), number(1-o.target)))
	alert.Labels[criterionLabel] = o.key
	return alert
}
