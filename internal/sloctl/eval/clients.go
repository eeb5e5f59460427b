package eval

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// The kinds of interval, and whose requests they hold, as Stormlog names them.
const (
	requestSpan     = "request_span"
	measuredSpan    = "measured_span"
	scheduledWindow = "scheduled_window"
	allMeasured     = "all_measured"
	arrivalCohort   = "arrival_cohort"
)

// cohort judges the client requests of one benchmark result, or of one case of an artifact.
type cohort struct {
	*evaluator
	run, kase string
	policies  []config.CompiledPolicy
	// takes tells whether a policy applies to this kind of request.
	takes    func(config.CompiledPolicy) bool
	interval *Interval
	issues   []string

	selector *selector.Selector
	labels   *selector.Labels
}

func (c *cohort) judge(request *source.Request, model string) {
	if c.selector == nil {
		schema := selector.NewSchema(c.Config.Dimensions)
		c.selector = config.Selector(c.policies, schema)
		c.labels = schema.NewLabels()
	}
	c.labels.ClearItem()
	c.labels.Offer(selector.Model, pcommon.NewValueStr(model))
	c.labels.Offer("stormlog.case_id", pcommon.NewValueStr(c.kase))
	group := selector.Group(c.labels.AppendGroup(nil))
	for i := range c.selector.Select(c.labels).All() {
		if cp := c.policies[i]; cp.Conditions == nil && c.takes(cp) {
			j := tally.Judged{Request: request, Judgement: judge.Request(cp.Policy, &request.Observation)}
			evaluation := c.add(evaluationKey{cp.Policy, c.run, c.kase, group}, &j)
			evaluation.Interval, evaluation.CohortIssues = c.interval, c.issues
		}
	}
}

func (e *evaluator) addBench(place string, result *source.BenchResult) {
	c := cohort{
		evaluator: e, run: place, policies: e.Policies,
		takes: func(cp config.CompiledPolicy) bool { return cp.CountsClients() },
	}
	if seconds := result.Seconds(); seconds > 0 {
		c.interval = &Interval{Kind: measuredSpan, Cohort: allMeasured, Seconds: seconds}
	}
	for request := range result.Requests() {
		c.judge(request, result.Model)
	}
}
