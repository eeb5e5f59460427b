package eval

import (
	"cmp"
	"fmt"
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
	// Together is all the policy's groups as one, where they share Engines because the scrapes do not tell them apart.
	Together *Evaluation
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
	CohortIssues []string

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

	group       selector.Group
	first, last int64
	kept        keptRequests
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

// Interval is the time that rates divide by.
type Interval struct {
	Kind, Cohort string
	// Start and End are Unix nanoseconds; 0 where only the length is known.
	Start, End int64
	Seconds    float64
}

func between(kind, cohort string, start, end int64) *Interval {
	return &Interval{kind, cohort, start, end, float64(end-start) / 1e9}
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
		start := cmp.Or(min(r.Start, r.End), r.End)
		e.first, e.last = min(cmp.Or(e.first, start), start), max(e.last, r.End)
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

// Unmeasurable says why the evaluation has no bounds, or "" if it has.
func (e *Evaluation) Unmeasurable() string {
	if _, found := e.Evidence().Attainment(); found && e.Counts != nil {
		return ""
	}
	if e.Population == EngineMetrics {
		return e.whyHistogramsFallShort()
	}
	if e.Requests.Total() == 0 {
		return "no_requests"
	}
	if i, found := e.Requests.Unmeasurable(); found {
		return fmt.Sprintf("%s: %s", e.Policy.Criteria[i].Key, e.Requests.CommonestReason(i))
	}
	return ""
}

func (e *Evaluation) whyHistogramsFallShort() string {
	_, found := e.Evidence().HistogramAttainment()
	if found && e.Engines.With(tally.Finished) == 0 {
		return ""
	}
	for i, c := range e.Policy.Criteria {
		if e.Engines.Observed(i) == 0 {
			return fmt.Sprintf("%s: no_observations", c.Key)
		}
	}
	if !found {
		return "no_finished_requests"
	}
	return ""
}

// Attainment returns the bounds for the evaluation's population.
func (e *Evaluation) Attainment() (tally.Bounds, bool) {
	switch {
	case e.Unmeasurable() != "":
		return tally.Bounds{}, false
	case e.Counts != nil:
		return e.Evidence().Attainment()
	case e.Population == EngineMetrics:
		return e.Evidence().HistogramAttainment()
	default:
		return e.Requests.Attainment()
	}
}

// CriterionAttainment returns the bounds of one criterion alone.
func (e *Evaluation) CriterionAttainment(criterion int) (tally.Bounds, bool) {
	if e.Population == EngineMetrics {
		return e.Engines.CriterionAttainment(criterion)
	}
	if e.Counts != nil {
		return e.Evidence().CriterionAttainment(criterion)
	}
	share, found := e.Requests.CriterionAttainment(criterion)
	return share, found && !share.NoLower
}

// CriterionCount returns the requests, or else the observations, for which a criterion has the outcome.
func (e *Evaluation) CriterionCount(criterion int, o judge.CriterionOutcome) float64 {
	if e.Population == EngineMetrics {
		return e.Engines.Observations(criterion, o)
	}
	if e.Counts != nil {
		counts := e.Counts.Outcomes(criterion)
		return map[judge.CriterionOutcome]float64{
			judge.Pass: counts[tally.OfferedMet], judge.Fail: counts[tally.OfferedMissed], judge.CriterionUnknown: counts[tally.OfferedUnknown],
		}[o]
	}
	return e.Requests.Criterion(criterion, o)
}

// Goodput returns the rates of good requests and of their output tokens.
func (e *Evaluation) Goodput() (requests, tokens tally.Bounds, found bool) {
	requests, tokens, found = e.Figures.Goodput()
	return requests, tokens, found && e.Unmeasurable() == ""
}

func (e *Evaluation) setInterval(interval *Interval) {
	if e.Interval = interval; interval != nil {
		e.Seconds = interval.Seconds
	}
}

// OfferedCriterionAttainment returns the share of offered requests that passed one criterion, where engine metrics tell.
func (e *Evaluation) OfferedCriterionAttainment(criterion int) (tally.Bounds, bool) {
	evidence := e.Evidence()
	share, found := evidence.CriterionAttainment(criterion)
	withheld := share.NoLower && len(evidence.Doubts()) == 0
	return share, found && !withheld && evidence.Basis() != assess.Spans
}

// OfferedAttainment returns the attainment with the requests that left no span counted in, where engine metrics tell.
func (e *Evaluation) OfferedAttainment() (tally.Bounds, bool) {
	evidence := e.Evidence()
	if evidence.Basis() == assess.Spans || e.Unmeasurable() != "" {
		return tally.Bounds{}, false
	}
	return evidence.Attainment()
}

// Reached returns a criterion's target share, and the least limit at which it alone would reach that.
// No limit lets a lost request pass. From histograms, the limit is a bucket boundary.
func (e *Evaluation) Reached(criterion int) (share, ms float64, found bool) {
	share = cmp.Or(e.Policy.Criteria[criterion].Target, e.Policy.Target, defaultShare)
	lost := e.LostShare()
	if lost == 1 || len(e.Evidence().Doubts()) > 0 {
		return share, 0, false
	}
	if e.Population == EngineMetrics {
		ms, found = e.StepForShare(e.Policy.Criteria[criterion].Key, share)
		return share, ms, found
	}
	ms, found = e.limitForShare(criterion, share/(1-lost))
	return share, ms, found
}

// limitForShare returns the least limit that a share of the requests with a span would pass.
func (e *Evaluation) limitForShare(criterion int, share float64) (ms float64, found bool) {
	return e.Latencies[criterion].limitFor(share*e.Requests.Total() - e.Requests.Criterion(criterion, judge.NotApplicable))
}

// CauseCount is the misses of one cause.
type CauseCount struct {
	Cause judge.Cause
	Count float64
}

// Causes returns the causes that occur, commonest first.
func (e *Evaluation) Causes() (causes []CauseCount) {
	for cause := range judge.NumCauses {
		if count := e.Requests.Misses(cause); count > 0 {
			causes = append(causes, CauseCount{cause, count})
		}
	}
	slices.SortStableFunc(causes, func(a, b CauseCount) int { return cmp.Compare(b.Count, a.Count) })
	return causes
}
