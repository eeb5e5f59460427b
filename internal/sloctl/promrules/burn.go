package promrules

import (
	"fmt"
	"strconv"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	day          = 24 * time.Hour
	budgetPeriod = 30 * day
	// joint stands for all criteria together, where a label wants a criterion's key.
	joint = "joint"
	// highestThreshold is the miss share at which the fastest alert fires, at most.
	highestThreshold = 0.75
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

// objective is a target, and the rates that are certainly bad and in all over a window.
type objective struct {
	key      string
	target   float64
	bad, all func(window string) string
}

// volume is the rate that the guard against few requests goes by. One request has many gaps.
func (w *writer) volume(o objective, window string) string {
	if o.key == policy.ServerITL.String() {
		return w.rate(w.by, metrics.EngineRequests, window)
	}
	return o.all(window)
}

func (o objective) counted() string {
	if o.key == policy.ServerITL.String() {
		return "gaps between tokens"
	}
	return "requests"
}

func (w *writer) objectives() (list []objective) {
	allRequests := func(window string) string { return w.rate(w.by, metrics.Requests, window) }
	switch target := w.policy.Target; {
	case target != 0 && w.hasRequests:
		list = append(list, objective{joint, target, func(window string) string {
			return w.rate(w.by, metrics.Requests, window, is(outcomeLabel, judge.Missed))
		}, allRequests})
	case target != 0:
		// At least as many requests missed the policy as missed its worst criterion, or as were not served.
		worst := func(results string, matchers ...string) func(string) string {
			return func(window string) string {
				return fmt.Sprintf("max by (%s) (%s or %s)", w.by,
					w.rate(w.by+", "+criterionLabel, metrics.Observations, window, append(matchers, notITL)...),
					w.rate(w.by, metrics.EngineRequests, window, results))
			}
		}
		list = append(list, objective{
			joint, target,
			worst(is(resultLabel, tally.EngineFailed, tally.Rejected), criterionFailed), worst(isNot(resultLabel, tally.Abandoned)),
		})
	}
	for _, c := range w.policy.Criteria {
		key := is(criterionLabel, c.Key)
		switch {
		case c.Target == 0:
		case w.hasRequests && c.Key != policy.ServerITL:
			// Requests that failed are in no criterion's counts, and bad for each.
			list = append(list, objective{c.Key.String(), c.Target, func(window string) string {
				return fmt.Sprintf("%s + %s", w.rate(w.by, metrics.CriterionRequests, window, key, criterionFailed),
					fmt.Sprintf("(%s or 0 * %s)", w.rate(w.by, metrics.Misses, window, is(causeLabel, judge.CauseFailed)), allRequests(window)))
			}, allRequests})
		default:
			list = append(list, objective{
				c.Key.String(), c.Target,
				func(window string) string {
					return w.rate(w.by, metrics.Observations, window, key, criterionFailed)
				},
				func(window string) string { return w.rate(w.by, metrics.Observations, window, key) },
			})
		}
	}
	return list
}

func number(v float64) string { return strconv.FormatFloat(v, 'g', 9, 64) }

// watch records an objective's certain miss share and its budget, and alerts on how fast that burns.
func (w *writer) watch(o objective) {
	labels := map[string]string{policyLabel: w.policy.Name, criterionLabel: o.key}
	recorded := func(name string, window time.Duration) string {
		return w.series(name+config.FormatWindow(window), is(criterionLabel, o.key))
	}
	const missShare, volume = "slo:certain_miss:ratio_rate", "slo:judged:increase"
	record := func(name string, window time.Duration, expr string) {
		r := rule{Record: name + config.FormatWindow(window), Expr: expr, Labels: labels}
		if window > day {
			w.slow = append(w.slow, r)
		} else {
			w.fast = append(w.fast, r)
		}
	}
	for _, window := range []time.Duration{5 * time.Minute, 30 * time.Minute, time.Hour, 6 * time.Hour, 3 * day} {
		record(missShare, window, share(o.bad(config.FormatWindow(window)), o.all(config.FormatWindow(window))))
	}
	if period := config.FormatWindow(budgetPeriod); o.target < 1 {
		record("slo:error_budget_left:ratio_", budgetPeriod, fmt.Sprintf("1 - (%s) / %s", share(o.bad(period), o.all(period)), number(1-o.target)))
	}
	for _, b := range burns {
		record(volume, b.long, fmt.Sprintf("%s * %.0f", w.volume(o, config.FormatWindow(b.long)), b.long.Seconds()))
		threshold, long := b.threshold(o.target), recorded(missShare, b.long)
		expr := fmt.Sprintf("%s > %s\nand %s > %[2]s\nand %[4]s >= %d", long, number(threshold), recorded(missShare, b.short), recorded(volume, b.long), w.MinRequests)
		if o.target < 1 && w.MinRequests > 1 { // One miss is never a trend. The rate is extrapolated, hence the half.
			expr += fmt.Sprintf("\nand %s * %s > 1.5", long, recorded(volume, b.long))
		}
		w.alert(b.alert, b.severity, b.hold, expr, fmt.Sprintf("{{ $value | humanizePercentage }} of the last %s's %s missed (%s); the target of %s allows %s.",
			config.FormatWindow(b.long), o.counted(), o.key, number(o.target), number(1-o.target)))
		w.fast[len(w.fast)-1].Labels[criterionLabel] = o.key
	}
}
