package promrules

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// joint stands for all criteria together, where a label wants a criterion's key.
const joint = "joint"

// objective is a target, and the evidence on it over any window.
type objective struct {
	key    string
	target float64
	over   func(window string) misses
}

// misses is the share that certainly missed, and the rate of requests that the share rests on.
type misses struct{ share, requests string }

func (o objective) counted() string {
	if o.key == policy.ServerITL.String() {
		return "gaps between tokens"
	}
	return "requests"
}

func (w *writer) objectives() (list []objective) {
	add := func(key string, target float64, over func(window string) misses) {
		if target != 0 {
			list = append(list, objective{key, target, over})
		}
	}
	add(joint, w.policy.Target, func(window string) misses {
		if !w.hasRequests {
			return w.missesInHistograms(window, notITL)
		}
		spans := w.missesInSpans(window, w.rate(w.by, metrics.Requests, window, is(outcomeLabel, judge.Missed)))
		return w.orGateways(spans, window, clientCriteria, w.policy.Target)
	})
	for _, c := range w.policy.Criteria {
		key := is(criterionLabel, c.Key)
		add(c.Key.String(), c.Target, func(window string) misses {
			switch {
			case c.Key == policy.ServerITL: // One request has many gaps.
				return misses{
					share(w.rate(w.by, metrics.Observations, window, key, criterionFailed), w.rate(w.by, metrics.Observations, window, key)),
					w.rate(w.by, metrics.EngineRequests, window),
				}
			case !w.hasRequests:
				return w.missesInHistograms(window, key)
			default: // Requests that failed are in no criterion's counts, and bad for each.
				spans := w.missesInSpans(window, sumOf(w.by,
					w.rate(w.by, metrics.CriterionRequests, window, key, criterionFailed),
					w.rate(w.by, metrics.Misses, window, is(causeLabel, judge.CauseFailed))))
				if !c.Key.IsClient() {
					return spans
				}
				return w.orGateways(spans, window, key, c.Target)
			}
		})
	}
	return list
}

// missesInSpans adds the requests that were driven away or rejected, and so left no span, to the spans that missed.
func (w *writer) missesInSpans(window, missed string) misses {
	spans := w.rate(w.by, metrics.Requests, window)
	if !w.hasOffered() {
		return misses{share(missed, spans), spans}
	}
	lost := sumOf(w.by, w.rate(w.by, metrics.Abandoned, window, drivenAway), w.rate(w.by, metrics.EngineRequests, window, rejected))
	// Spans may be sampled, or be in a group of another name. The lost are then weighed against all that the engines ended.
	byEngines := w.rate(w.by, metrics.EngineRequests, window, ended)
	served := maxOf(w.by, spans, byEngines)
	// With no span and none lost there is no evidence, which must not read as no misses.
	bad := sumOf(w.by, fmt.Sprintf("%s * %s", share(missed, spans), served), lost+" > 0")
	return misses{
		share(bad, sumOf(w.by, served, lost)),
		sumOf(w.by, fmt.Sprintf("%s > 0 or %s or %[1]s", spans, byEngines), lost),
	}
}

// missesInHistograms gives the fewest requests that can have missed one of the criteria or gone unserved.
func (w *writer) missesInHistograms(window, criteria string) misses {
	byCriterion := w.by + ", " + criterionLabel
	engines := func(results string) string { return w.rate(w.by, metrics.EngineRequests, window, results) }
	observed, over := w.rate(byCriterion, metrics.Observations, window, criteria), w.rate(byCriterion, metrics.Observations, window, criteria, criterionFailed)
	left := w.rate(w.by, metrics.Abandoned, window, drivenAway)
	// Observations beyond the requests that ended may be of those that left, which must not count twice.
	overAndEnded := fmt.Sprintf("clamp_min(%s - clamp_min(%s - on (%s) group_left () %s, 0), 0)", over, observed, w.by, engines(ended))
	endedBadly := maxOf(w.by, overAndEnded, engines(is(resultLabel, tally.EngineFailed))+" > 0")
	// A rejected request is in no histogram.
	bad := sumOf(w.by, maxOf(w.by, over, sumOf(w.by, endedBadly, left+" > 0")), engines(rejected)+" > 0")
	all := sumOf(w.by, maxOf(w.by, observed, sumOf(w.by, engines(ended), left)), engines(rejected))
	return misses{share(bad, all), all}
}
