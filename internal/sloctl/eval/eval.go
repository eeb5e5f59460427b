package eval

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/requests"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/explain"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/incidents"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// offlineNow stands still: in a file, no time passes between a span and its repeat.
var offlineNow = time.Unix(1, 0)

type evaluator struct {
	Options
	warn        func(string)
	warned      map[string]bool
	sources     *source.Catalog
	intake      *requests.Intake
	evaluations []*Evaluation
	byKey       map[evaluationKey]*Evaluation
	engines     scrapes
	artifacts   artifacts
	// sawEngineRequests tells that some engine's spans or log records were read.
	sawEngineRequests bool
	sawSpans          bool
	sawUntimed        bool
	omissions         omissions
	repeats           repeats
	period            *judgedPeriod
	// counts are by policy, and empty unless a server's were read.
	counts []policyCounts
	// explainer is nil unless the options ask to explain.
	explainer *explain.Run
	// engineNames are those that spans give, by the hash of their resource.
	engineNames map[uint64]string
	recordStore incidents.Store
}

type evaluationKey struct {
	policy      *policy.Policy
	run, caseID string
	group       selector.Group
}

// Run reads the paths, and returns at least one evaluation for each policy.
// Of the reader it uses the input, the warnings and the progress.
func Run(ctx context.Context, options Options, reader capture.Reader, paths ...string) ([]*Evaluation, error) {
	if options.Server != nil {
		return runServer(ctx, options, reader)
	}
	if options.From.within != nil || options.To.within != nil {
		return runPeriod(ctx, options, reader, paths)
	}
	return (&evaluator{Options: options}).run(ctx, reader, paths)
}

func (e *evaluator) run(ctx context.Context, reader capture.Reader, paths []string) ([]*Evaluation, error) {
	e.prepare(reader.Warn)
	defer e.engines.spool.Close()
	if err := e.read(ctx, reader, paths); err != nil {
		return nil, err
	}
	return e.conclude(paths)
}

// prepare sets up the live packages for a recording.
func (e *evaluator) prepare(warn func(string)) {
	e.warn, e.warned = warn, map[string]bool{}
	e.sources, e.byKey = config.Catalog(e.Config), map[evaluationKey]*Evaluation{}
	e.Config.Join.MaxPending = math.MaxInt // A request's span may be anywhere in the input.
	e.intake = requests.New(e.Config, e.Policies, requests.Options{Sink: e.count, WantIDs: true, Logger: e.Logger})
	e.repeats.init(e.intake.Seen, e.Config.Dedupe)
	e.engines.init(e)
	e.intake.Finished = e.engines.tracker.Spans.Add
	e.intake.Attributed = e.attribute
	if e.Explain {
		e.explainer, e.engineNames = newExplainer(e.period), map[uint64]string{}
		e.intake.Describe = e.explainer.Describe
		e.engines.recordIncidents(e.Policies, e.newRecord)
	}
}

func (e *evaluator) read(ctx context.Context, reader capture.Reader, paths []string) error {
	if e.Server != nil {
		return e.readServer(ctx, reader.Progress)
	}
	reader.SkipUnreadBuckets = true
	reader.Sources, reader.LeftOut = e.sources, e.omissions.add
	reader.Traces = func(traces ptrace.Traces) {
		if e.artifacts.present() {
			e.artifacts.addSpans(traces, e.sources)
		} else if len(e.Policies) > 0 {
			e.sawSpans = true
			e.noteResults(e.intake.Traces(ctx, traces, offlineNow))
		}
	}
	reader.Logs = func(logs plog.Logs) { e.noteResults(e.intake.Logs(logs, offlineNow)) }
	reader.Metrics = func(metrics pmetric.Metrics) {
		e.intake.Unclaimed.Metrics(metrics)
		e.engines.addMetrics(metrics)
	}
	reader.Scrape = func(s *capture.Scrape) {
		e.intake.Unclaimed.Metrics(s.Metrics)
		e.engines.addScrape(s)
	}
	reader.Bench, reader.Artifact = e.addBench, e.addArtifactEvent
	return reader.ReadContext(ctx, paths...)
}

// conclude puts together what was read.
func (e *evaluator) conclude(paths []string) ([]*Evaluation, error) {
	e.intake.Settle(offlineNow, true)
	if err := e.judgeArtifacts(); err != nil {
		return nil, err
	}
	if len(e.Policies) == 0 && len(e.evaluations) == 0 {
		if e.period != nil {
			return nil, errors.New("no request of the artifact ended in the period")
		}
		return nil, ErrNoPolicy
	}
	e.setIntervals()
	if err := e.countEngines(); err != nil {
		return nil, err
	}
	e.attachEngines()
	e.attachCounts()
	for i, cp := range e.Policies {
		if len(e.evaluationsOf(i)) == 0 {
			e.evaluation(evaluationKey{policy: cp.Policy}).OnlyEngines = e.sawEngineRequests || e.engines.roles[source.TTFT]
		}
	}
	if e.period != nil {
		e.notePeriod()
	}
	e.setPeriods()
	e.noteOmissions()
	e.noteSplitLegs()
	e.warnOfTroubles()
	if e.Explain {
		e.explain()
		e.findIncidents()
		e.notePooledRuns(paths)
	}
	slices.SortStableFunc(e.evaluations, func(a, b *Evaluation) int {
		return cmp.Or(cmp.Compare(e.indexOf(a), e.indexOf(b)), cmp.Compare(a.Run, b.Run), cmp.Compare(a.Case, b.Case), compareGroups(a, b))
	})
	return e.evaluations, nil
}

func (e *evaluator) warnOnce(p *policy.Policy, why string) {
	if message := e.About(p, why); !e.warned[message] {
		e.warned[message] = true
		e.warn(message)
	}
}

// evaluationsOf takes a position in Policies.
func (e *evaluator) evaluationsOf(i int) []*Evaluation {
	return slices.DeleteFunc(slices.Clone(e.evaluations), func(found *Evaluation) bool { return found.Policy != e.Policies[i].Policy })
}

func totalRequests(evaluations []*Evaluation) (total float64) {
	for _, e := range evaluations {
		total += e.Requests.Total()
	}
	return total
}

func (e *evaluator) indexOf(evaluation *Evaluation) int {
	return slices.IndexFunc(e.Policies, func(cp config.CompiledPolicy) bool { return cp.Policy == evaluation.Policy })
}

func (e *evaluator) count(judged []tally.Judged, _ time.Time) {
	for i := range judged {
		j := &judged[i]
		e.repeats.check(j)
		e.add(evaluationKey{policy: e.Policies[j.Policy].Policy, group: selector.Group(j.Group)}, j)
	}
}

// add returns nil for a request outside the period.
func (e *evaluator) add(key evaluationKey, j *tally.Judged) *Evaluation {
	if e.Explain {
		e.explainer.AddRequest(j.Request)
	}
	if !e.period.holds(j.Request.End) {
		if j.Request.End == 0 && !e.sawUntimed {
			e.sawUntimed = true
			e.leaveOut("requests with no time were left out, as nothing places them in the period")
		}
		return nil
	}
	evaluation := e.evaluation(key)
	evaluation.add(j)
	if e.Follow && j.Request.End > 0 {
		slot := evaluation.Requests
		slot.Counts = evaluation.requestCourse.row(j.Request.End, len(slot.Counts))
		slot.Add(j)
	}
	if e.Explain {
		evaluation.keep(j)
		evaluation.record.AddRequest(j, e.engineNames[j.Request.Resource])
	}
	if e.KeepSamples {
		evaluation.Samples.add(key.policy, j)
	}
	if e.KeepShapes {
		evaluation.shapes.add(key.policy, j.Request)
	}
	if e.Each != nil {
		e.Each(key.policy, j)
	}
	return evaluation
}

// evaluation finds or makes one. As in the Collector, groups past the limit overflow.
func (e *evaluator) evaluation(key evaluationKey) *Evaluation {
	if e.byKey[key] == nil && key.group != "" && len(e.byKey) >= e.Config.CardinalityLimit {
		key.group = selector.Overflow
	}
	if found := e.byKey[key]; found != nil {
		return found
	}
	made := &Evaluation{
		Policy: key.policy, Population: EngineFinished, Run: key.run, Case: key.caseID, IgnoreStopped: e.Config.IgnoreStopped,
		group: key.group, Overflow: key.group == selector.Overflow, record: e.newRecord(key.policy),
		Figures: tally.Figures{Requests: tally.NewRequests(key.policy)}, Latencies: make([]Distribution, len(key.policy.Criteria)),
	}
	if e.Explain {
		made.kept.Group = e.explainer.NewGroup()
	}
	if key.policy.CountsClients() || key.run != "" {
		made.Population = Offered
	}
	if i := e.indexOf(made); i >= 0 {
		made.Source, made.Component = e.Sources[i], e.Policies[i].Component
	} else {
		made.Source = "artifact" // Nothing else brings a policy of its own.
	}
	for name, value := range key.group.Values(e.Config.Dimensions) {
		made.Group = append(made.Group, [2]string{name, value})
	}
	e.byKey[key], e.evaluations = made, append(e.evaluations, made)
	return made
}
