package eval

import (
	"cmp"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/collector/emit"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/explain"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/incidents"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/stats"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	worstKept = 10
	// defaultShare is the percentile shown for a criterion that has no target.
	defaultShare = 0.99
)

// The populations that an evaluation can be of.
const (
	Offered        = policy.Population
	EngineFinished = emit.EngineFinished
	EngineMetrics  = "engine_metrics"
)

// Evaluation is one policy's judgement of one group of a run.
type Evaluation struct {
	Policy *policy.Policy
	// Source is where the policy came from: flags, file, config or artifact.
	Source     string
	Population string
	// Component is set where an earlier one has a policy of the same name.
	Component string
	// Run is the artifact or benchmark result, and Case the artifact's case. Spans have neither.
	Run, Case string
	// Load is the rate and concurrency that a benchmark was set to, if its result says.
	Load string
	// Group has a value for each attribute grouped by that the requests had.
	Group    [][2]string
	Overflow bool

	// Figures are those that the Collector would give for a window over the whole run.
	// The methods below withhold them where the run is unmeasurable.
	tally.Figures
	// Counts are the Collectors' own. Where they are set, the attainment rests on them.
	Counts *assess.Counts
	// IgnoreStopped leaves stop buttons out of both bounds.
	IgnoreStopped bool
	// MaybeLost is how many requests may have left no span, beyond those in Engines.
	MaybeLost float64
	// Doubts are reasons why the counts in Engines may be too low by an unknown amount, as far as reading the input shows.
	Doubts []string
	// AllGroups is the policy's groups as one. It is set where they share Engines because the scrapes do not tell them apart.
	AllGroups *Evaluation
	// PooledEngines tells that Engines are all of the policy's, since the scrapes do not name their groups as the spans do.
	PooledEngines bool
	// OnlyGaps tells that the policy needs a TPOT histogram, and the engines have only that of the gaps between tokens.
	OnlyGaps bool
	// OnlyEngines tells that the policy found no requests, in input that has some engine's.
	OnlyEngines bool
	// EnginesScraped is the most engines that the scrapes showed at once, of any policy or group.
	EnginesScraped int
	// Replicas are worst first.
	Replicas []tally.Replica
	// Incidents are costliest first, and empty unless the options ask to explain.
	Incidents []Incident
	// MayHideIncidents is the requests outside them that may have missed, if they are enough to spend the whole budget.
	MayHideIncidents float64
	// Outages are in order.
	Outages []Outage
	// Period is the time that is judged.
	Period Period
	// Interval is where Seconds comes from; nil if the run has no length.
	Interval *Interval
	// CohortIssues is nil where the cohort cannot be checked.
	CohortIssues []CohortIssue
	// LacksSomeTokens tells that a request that may have met the policy did not give its output tokens.
	LacksSomeTokens bool

	// Latencies are by criterion, of the requests that did not fail, less each request's allowances.
	Latencies []Distribution
	// Samples is empty unless the options ask for it.
	Samples Samples
	// Findings are empty unless the options ask to explain.
	explain.Findings
	// Worst are the misses furthest over a limit, worst first.
	Worst []Miss
	// Timeline has the requests, and EngineTimeline what scrapes add.
	Timeline       Timeline
	EngineTimeline *Timeline

	group selector.Group
	// extent is from the first start of its requests to the last end.
	extent Period
	kept   keptRequests
	// record has its requests over time, and scraped the groups of engines that it was given.
	record  *incidents.Record
	scraped []tally.GroupID
	// requestCourse has Requests over time, and engineCourses the Engines of each group.
	requestCourse course
	engineCourses []*course
	countCourse   course
	// holes has, for each date, the time of which there is no scrape of any engine.
	holes map[int64]time.Duration
	// sampleSizes are by criterion: how much the requests tell about its percentile.
	sampleSizes []stats.SampleSize
	// buckets are those of each group of engines, and roles the kinds of metric that came from any.
	buckets []buckets
	roles   [source.NumRoles]bool
	// histogramDoubts are the doubts that depend on the policy's criteria.
	histogramDoubts []string
	// shapes is nil unless the options ask for it.
	shapes shapes
	// followed tells that an outage would have shown.
	followed bool
	// mismatch says how the spans and the scrapes disagree; "" if they do not.
	mismatch string
	// leftOut is input that may have held misses, and mixed says how good requests may hide bad ones.
	leftOut, mixed []string
}

// Miss is a request that missed, by its criterion that was furthest over the limit.
type Miss struct {
	Request   source.Request
	Cause     judge.Cause
	Criterion policy.Criterion
	// Ratio is the value over the limit; 0 if the request failed with no value.
	Ratio float64
}

func (e *Evaluation) add(j *tally.Judged) {
	r := j.Request
	e.Requests.Add(j)
	if r.End > 0 {
		e.extent = e.extent.Join(Period{cmp.Or(min(r.Start, r.End), r.End), r.End})
	}
	if j.Judgement.Outcome != judge.Missed && !r.HasOutputTokens && r.OutputTokens == 0 {
		e.LacksSomeTokens = true
	}
	var weights [judge.NumOutcomes]float64
	weights[j.Judgement.Outcome] = r.Weight
	e.Timeline.add(Moment{Start: r.End, Met: weights[judge.Met], Unknown: weights[judge.Unknown], Missed: weights[judge.Missed]})

	var worst policy.Criterion
	var ratio float64
	for i, c := range e.Policy.Criteria {
		value := r.Values[c.Key]
		limit, _ := judge.Limit(&c, &r.Observation)
		if ms, found := netLatency(&c, r); found {
			e.Latencies[i].add(ms, r.Weight)
		}
		if value.MS/limit > ratio {
			worst, ratio = c, value.MS/limit
		}
	}
	if j.Judgement.Outcome == judge.Missed && (len(e.Worst) < worstKept || ratio > e.Worst[worstKept-1].Ratio) {
		e.Worst = append(e.Worst, Miss{*r, j.Judgement.Cause, worst, ratio})
		slices.SortStableFunc(e.Worst, func(a, b Miss) int { return cmp.Compare(b.Ratio, a.Ratio) })
		e.Worst = e.Worst[:min(len(e.Worst), worstKept)]
	}
}

// netLatency is the latency of a request that did not fail, less its allowances.
func netLatency(c *policy.Criterion, r *source.Request) (ms float64, found bool) {
	value := r.Values[c.Key]
	limit, _ := judge.Limit(c, &r.Observation)
	return max(0, value.MS-(limit-c.MaxMS)), value.Known() && r.Success != judge.Failed
}
