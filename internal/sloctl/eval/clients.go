package eval

import (
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/requests"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// cohort judges the client requests of one benchmark result, or of one case of an artifact.
type cohort struct {
	run, caseID string
	load        string
	interval    *Interval
	issues      []CohortIssue
	// joined tells that each request has been given its server span's values.
	joined bool
	intake *requests.Intake
}

func (e *evaluator) begin(c *cohort, policies []config.CompiledPolicy) {
	c.intake = requests.New(e.Config, policies, requests.Options{Logger: e.Logger, Sink: func(judged []tally.Judged, _ time.Time) {
		for i := range judged {
			j := &judged[i]
			evaluation := e.add(evaluationKey{policies[j.Policy].Policy, c.run, c.caseID, selector.Group(j.Group)}, j)
			if evaluation != nil {
				evaluation.setInterval(c.interval)
				evaluation.Load = c.load
				evaluation.CohortIssues = c.issues
			}
		}
	}})
}

func (c *cohort) judge(request *source.Request, model string) {
	attributes := pcommon.NewMap()
	attributes.PutStr(selector.Model, model)
	attributes.PutStr(source.StormlogCase, c.caseID)
	c.intake.Record(request, attributes, c.joined, offlineNow)
}

// addBench begins a run, and returns what judges its requests.
func (e *evaluator) addBench(place string, run source.BenchRun) func(*source.Request) {
	if len(e.Policies) > 0 && !slices.ContainsFunc(e.Policies, func(cp config.CompiledPolicy) bool { return cp.CountsClients() }) {
		e.warn(place + ": the benchmark result is not used, as no policy has a client criterion")
	}
	c := cohort{run: place, load: run.Load}
	if run.Seconds > 0 {
		c.interval = &Interval{Kind: measuredSpan, Cohort: allMeasured, Seconds: run.Seconds}
	}
	e.begin(&c, e.Policies)
	var extent Period
	return func(request *source.Request) {
		// A run has one group, so each of its evaluations sees the last interval.
		if run.TimedByRequests && request.Start > 0 && request.End > request.Start {
			extent = extent.Join(Period{request.Start, request.End})
			c.interval = between(requestSpan, allMeasured, extent.Start, extent.End)
		}
		c.judge(request, run.Model)
	}
}
