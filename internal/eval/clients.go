package eval

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/label"
	"github.com/otelcol-slo/otelcol-slo/internal/match"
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
	rules     []config.Rule
	// takes tells whether a rule applies to this kind of request.
	takes    func(config.Rule) bool
	interval *Interval
	issues   []string

	selector *match.Selector
	labels   *label.Set
}

func (c *cohort) judge(request *source.Request, model string) {
	if c.selector == nil {
		schema := label.NewSchema(c.Config.Dimensions)
		c.selector = config.Selector(c.rules, schema)
		c.labels = schema.NewSet()
	}
	c.labels.ClearItem()
	c.labels.Offer(label.Model, pcommon.NewValueStr(model))
	c.labels.Offer("stormlog.case_id", pcommon.NewValueStr(c.kase))
	group := label.Group(c.labels.AppendGroup(nil))
	for i := range c.selector.Select(c.labels).All() {
		if rule := c.rules[i]; rule.Conditions == nil && c.takes(rule) {
			j := tally.Judged{Request: request, Judgement: judge.Request(rule.Policy, &request.Observation)}
			evaluation := c.add(evaluationKey{rule.Policy, c.run, c.kase, group}, &j)
			evaluation.Interval, evaluation.CohortIssues = c.interval, c.issues
		}
	}
}

func (e *evaluator) addBench(place string, result *source.BenchResult) {
	c := cohort{
		evaluator: e, run: place, rules: e.Rules,
		takes: func(rule config.Rule) bool { return rule.CountsClients() },
	}
	if seconds := result.Seconds(); seconds > 0 {
		c.interval = &Interval{Kind: measuredSpan, Cohort: allMeasured, Seconds: seconds}
	}
	for request := range result.Requests() {
		c.judge(request, result.Model)
	}
}
