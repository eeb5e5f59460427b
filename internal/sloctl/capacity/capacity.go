package capacity

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/report"
)

// Result is the capacity for one policy and group.
type Result struct {
	Estimate
	Policy *policy.Policy
	Group  [][2]string
	Scope  string
	// Requests includes the Lost ones, which left no span. Lost is nil without scrapes.
	Engines, Requests     int
	Lost                  *int
	Warnings, Assumptions []string
}

// Of needs evaluations that kept their samples. The runs of a sweep are pooled.
func Of(evaluations []*eval.Evaluation) (results []*Result) {
	type key struct {
		policy *policy.Policy
		scope  string
	}
	var order []key
	runs, groupsOf, resources := map[key][]*eval.Evaluation{}, map[*policy.Policy]int{}, map[uint64]bool{}
	for _, e := range evaluations {
		k := key{e.Policy, report.Scope(&eval.Evaluation{Component: e.Component, Group: e.Group, Overflow: e.Overflow})}
		if runs[k] == nil {
			order = append(order, k)
			groupsOf[e.Policy]++
		}
		runs[k] = append(runs[k], e)
		for _, s := range e.Samples.Requests {
			if e.Population == eval.EngineFinished {
				resources[s.Resource] = true
			}
		}
	}
	for _, k := range order {
		first := runs[k][0]
		r := &Result{Policy: k.policy, Group: first.Group, Scope: k.scope, Assumptions: assumptions(first)}
		if first.Population == eval.EngineFinished && len(resources) > 0 && first.EnginesScraped > len(resources) {
			r.warn("the scrapes show %d engines and the spans only %d: %s", first.EnginesScraped, len(resources), sharedResource)
		}
		if groupsOf[k.policy] > 1 {
			r.warn("only this group's requests count as load, so its capacity is too low if other groups share its engines")
		}
		r.measure(runs[k])
		results = append(results, r)
	}
	return results
}

func (r *Result) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

func (r *Result) measure(runs []*eval.Evaluation) {
	var engines []engine
	noLower, noUpper := false, false
	for _, e := range runs {
		if r.Unmeasurable = whyUnmeasurable(e); r.Unmeasurable != "" {
			return
		}
		own := r.enginesOf(e)
		if len(own) == 0 {
			r.Unmeasurable = "the requests have no start and end times"
			return
		}
		if e.Population == eval.EngineFinished && overtakenShare(e) > mostOvertaken {
			r.warn("requests often began before others that had waited longer, so several engines seem to share one resource: %s", sharedResource)
		}
		lost, timed := lostRequests(e, own)
		if e.Engines != nil && e.Population == eval.EngineFinished {
			r.Lost = new(len(lost)) // Spans are all of one run.
		}
		if !timed {
			r.warn("the scrapes do not say when the lost requests came, so they are spread evenly: the estimate may be too low, and there is no upper bound")
			noUpper = true
		}
		if seconds, _ := e.OutageSeconds(); seconds > 0 {
			r.warn("there was an outage of %.0f s, and only the requests that the spans or scrapes show are counted: "+
				"the figures may be too high if load caused it, and too low if it did not. Record a run with no outage", seconds)
			noLower, noUpper = true, true
		}
		for _, obstacle := range e.Obstacles() {
			r.warn("%s", obstacle)
			noLower = true
		}
		noLower = noLower || slices.ContainsFunc(e.Samples.Requests, hasNoTimes)
		engines = append(engines, withLost(own, lost)...)
	}
	for _, e := range engines {
		r.Engines, r.Requests = r.Engines+1, r.Requests+len(e)
	}
	r.Estimate = estimate(engines, r.Policy.Target)
	r.explainTraffic()
	if noLower {
		r.Lower = nil
		r.warn("there is no lower bound, since the requests that were counted may not be those that were sent")
	}
	if noUpper {
		r.Upper = nil
	}
}

// explainTraffic says what the estimate left out, and what kind of arrivals it is for.
func (r *Result) explainTraffic() {
	if r.WarmUps > 0 {
		r.warn("%d requests came at once at the start of a step, as a benchmark's warm-up does, and are left out", r.WarmUps)
	}
	for _, p := range r.Slowdowns {
		r.warn("the engine itself was slower for %.0f s from %s, at the same load: those requests are left out, "+
			"so the figures hold only while that does not recur", float64(p.End-p.Start)/second, time.Unix(0, p.Start).UTC().Format(time.DateTime+" UTC"))
	}
	if r.Bunching > 1 {
		r.warn("arrivals are bunched, as if they came %.1f at a time: the figures are for traffic as bunched as this", r.Bunching)
		r.Assumptions[0] = "Requests arrive as bunched as they did here, with this traffic's mix of lengths."
	}
}

func whyUnmeasurable(e *eval.Evaluation) string {
	switch {
	case e.Policy.Target == 0:
		return "the policy has no joint target: give --target"
	case e.Population == eval.EngineMetrics:
		return "there are only engine metrics, and capacity needs each request's span or log record"
	case e.Unmeasurable() != "":
		return e.Unmeasurable()
	case slices.ContainsFunc(e.Samples.Requests, func(s eval.Sample) bool { return s.Weight != 1 }):
		return "the spans were sampled, so they do not show how many requests were in flight"
	case lostCount(e)+e.MaybeLost > mostLostPerSpan*e.Requests.Total():
		return "nearly all the requests were lost"
	default:
		return ""
	}
}

func hasNoTimes(s eval.Sample) bool { return s.Start <= 0 || s.End < s.Start }

// enginesOf takes all that clients called as one engine, since their resources say nothing of who served them.
func (r *Result) enginesOf(e *eval.Evaluation) (engines []engine) {
	byResource, untimed := map[uint64]engine{}, 0
	for _, s := range e.Samples.Requests {
		if e.Population == eval.Offered {
			s.Resource = 0
		}
		if hasNoTimes(s) {
			untimed++
			continue
		}
		byResource[s.Resource] = append(byResource[s.Resource], request{start: s.Start, end: s.End, tokens: s.OutputTokens, outcome: s.Outcome})
	}
	if untimed > 0 && len(byResource) > 0 {
		r.warn("%d requests have no start or end time, and are left out", untimed)
	}
	for _, resource := range slices.Sorted(maps.Keys(byResource)) {
		byResource[resource].sort()
		engines = append(engines, byResource[resource])
	}
	return engines
}

func assumptions(e *eval.Evaluation) []string {
	list := []string{
		"Requests arrive at random and one by one, with this traffic's mix of lengths. Bursts lower the capacity.",
		"The engines are alike, and served nothing but these requests.",
	}
	if e.Population == eval.Offered {
		list[1] = "These are clients' requests, so all that served them counts as one engine, which served nothing else."
	} else if e.Engines == nil {
		list = append(list, "No request was lost. One that a client gives up leaves no span, and only the engine's scrapes show it.")
	}
	return append(list, "More load never makes a miss less likely.")
}
