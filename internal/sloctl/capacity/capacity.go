package capacity

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/report"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// Result is the capacity for one policy and group.
type Result struct {
	Estimate
	Policy *policy.Policy
	Group  [][2]string
	// Name tells it from the others, and is safe for a terminal.
	Name string
	// Dated is false where the times are those of a benchmark's clock, which counts from its machine's start.
	Dated bool
	// Requests includes the Lost ones, which left no span. Lost is nil without scrapes.
	Engines, Requests     int
	Lost                  *int
	Warnings, Assumptions []string

	// runs are pooled: a sweep has one for each step.
	runs []*eval.Evaluation
}

// Of needs evaluations that kept their samples.
func Of(evaluations []*eval.Evaluation) []*Result {
	results := byGroup(evaluations)
	enginesWithSpans := countEngines(evaluations)
	for i, name := range report.Names(Subjects(results)) {
		r := results[i]
		first := r.runs[0]
		r.Name = name
		r.Dated = !slices.ContainsFunc(r.runs, func(e *eval.Evaluation) bool { return e.Period.End == 0 })
		r.Assumptions = assumptions(first)
		if first.Population == eval.EngineFinished && enginesWithSpans > 0 && first.EnginesScraped > enginesWithSpans {
			r.warn("the scrapes show %d engines and the spans only %d: %s", first.EnginesScraped, enginesWithSpans, sharedResource)
		}
		if slices.ContainsFunc(results, func(other *Result) bool { return other != r && other.Policy == r.Policy }) {
			r.warn("only this group's requests count as load, so its capacity is too low if other groups share its engines")
		}
		r.measure()
	}
	return results
}

// subjectOf keeps only what names an evaluation's group, in whichever run.
func subjectOf(e *eval.Evaluation) *eval.Evaluation {
	return &eval.Evaluation{Policy: e.Policy, Component: e.Component, Group: e.Group, Overflow: e.Overflow}
}

// Subjects has what names each result's group.
func Subjects(results []*Result) []*eval.Evaluation {
	subjects := make([]*eval.Evaluation, len(results))
	for i, r := range results {
		subjects[i] = subjectOf(r.runs[0])
	}
	return subjects
}

func byGroup(evaluations []*eval.Evaluation) (results []*Result) {
	type key struct {
		policy *policy.Policy
		scope  string
	}
	found := map[key]*Result{}
	for _, e := range evaluations {
		k := key{e.Policy, report.Scope(subjectOf(e))}
		if found[k] == nil {
			found[k] = &Result{Policy: e.Policy, Group: e.Group}
			results = append(results, found[k])
		}
		found[k].runs = append(found[k].runs, e)
	}
	return results
}

// countEngines counts the resources that sent an engine's spans.
func countEngines(evaluations []*eval.Evaluation) int {
	resources := map[uint64]bool{}
	for _, e := range evaluations {
		if e.Population != eval.EngineFinished {
			continue
		}
		for _, s := range e.Samples.Requests {
			resources[s.Resource] = true
		}
	}
	return len(resources)
}

// WhyUnmeasurable is Unmeasurable, in eval's words where the reason is eval's.
func (r *Result) WhyUnmeasurable() string {
	if i := slices.IndexFunc(r.runs, func(e *eval.Evaluation) bool { return e.Unmeasurable() == r.Unmeasurable }); i >= 0 {
		return report.WhyUnmeasurable(r.runs[i])
	}
	return r.Unmeasurable
}

// When says when a period was, by the clock of the rest of the report, or else only how long it lasted.
func (r *Result) When(p Period) string {
	start, end := time.Unix(0, p.Start), time.Unix(0, p.End)
	if !r.Dated {
		return "for " + view.Length(end.Sub(start))
	}
	return "from " + view.FromTo(start, end, true)
}

func (r *Result) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

func (r *Result) measure() {
	var engines []engine
	noLower, noUpper := false, false
	for _, e := range r.runs {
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
		r.Requests += len(e)
	}
	r.Engines = len(engines)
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
		r.warn("the engine itself was slower %s, at the same load: those requests are left out, "+
			"so the figures hold only while that does not recur", r.When(p))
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
