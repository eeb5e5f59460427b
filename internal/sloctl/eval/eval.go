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
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/requests"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/explain"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/incidents"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promapi"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// ErrNoPolicy is input that needs a policy, when none was given.
var ErrNoPolicy = errors.New("give a policy with --slo, --goodput, --slo-file or --config; only a Stormlog artifact can bring its own")

// Options say how to judge.
type Options struct {
	// Config has the settings; its own policies are not read.
	Config *config.Config
	// Policies may be empty if the input brings its own policy. Sources says where each came from.
	Policies []config.CompiledPolicy
	Sources  []string
	// Target stands in where an artifact's own policy has no joint target.
	Target float64
	// Expected are the dimensions that some request of each policy should have.
	Expected []string
	// KeepSamples holds every request in memory.
	KeepSamples bool
	// Server, if it is set, is read in place of paths, for the period that Between gives.
	Server *promapi.Client
	// KeepShapes lets Evaluation.Under judge the requests by other limits. Requests whose latencies round alike are kept as one.
	KeepShapes bool
	// ReadCounts also reads what Collectors have counted of the policies, where the server holds that.
	ReadCounts bool
	// From and To limit the judgement to a period.
	From, To Time
	// Explain finds what the misses share and the confidence of percentiles, and warns of pooled runs.
	Explain bool
	// Follow keeps the counts over time, for the days and the burn-down.
	Follow bool
	// Each is told of every judgement, if it is set.
	Each func(*policy.Policy, *tally.Judged)
	// Logger takes the warnings of the live packages.
	Logger *zap.Logger
}

// offlineNow stands still: in a file, no time passes between a span and its repeat.
var offlineNow = time.Unix(1, 0)

type evaluator struct {
	Options
	warn        func(string)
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
	period            *period
	// counts are by policy, and empty unless a server's were read.
	counts []policyCounts
	// explainer is nil unless the options ask to explain.
	explainer *explain.Run
	// engineNames are those that spans give, by the hash of their resource.
	engineNames map[uint64]string
	recordStore incidents.Store
}

type evaluationKey struct {
	policy    *policy.Policy
	run, kase string
	group     selector.Group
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
	e.warn, e.sources, e.byKey = reader.Warn, config.Catalog(e.Config), map[evaluationKey]*Evaluation{}
	e.Config.Join.MaxPending = math.MaxInt // A request's span may be anywhere in the input.
	e.intake = requests.New(e.Config, e.Policies, requests.Options{Sink: e.count, WantIDs: true, Logger: e.Logger})
	if e.Explain {
		e.explainer, e.engineNames = newExplainer(e.period), map[uint64]string{}
		e.intake.Describe = e.explainer.Describe
	}
	e.repeats.init(e.intake.Seen, e.Config.Dedupe)
	e.engines.init(e)
	e.intake.Finished = e.engines.tracker.Spans.Add
	e.intake.Attributed = e.attribute
	if e.Explain {
		e.engines.recordIncidents(e.Policies, e.newRecord)
	}
	defer e.engines.spool.Close()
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
	if err := e.read(ctx, reader, paths); err != nil {
		return nil, err
	}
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
	e.attachEngines()
	if e.engines.err != nil {
		return nil, e.engines.err
	}
	e.attachCounts()
	for _, cp := range e.Policies {
		if !slices.ContainsFunc(e.evaluations, func(found *Evaluation) bool { return found.Policy == cp.Policy }) {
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

func (e *evaluator) read(ctx context.Context, reader capture.Reader, paths []string) error {
	if e.Server != nil {
		return e.readServer(ctx, reader.Progress)
	}
	return reader.ReadContext(ctx, paths...)
}

func (e *evaluator) noteSplitLegs() {
	for i := range e.intake.SplitLegs(offlineNow).All() {
		for _, evaluation := range e.evaluationsOf(i) {
			evaluation.SplitLegs = true
			if evaluation.Together != nil {
				evaluation.Together.SplitLegs = true
			}
		}
	}
}

// setIntervals gives all the groups of a policy one duration, so that their rates add up.
func (e *evaluator) setIntervals() {
	if e.period != nil {
		e.cutIntervals()
		return
	}
	for i := range e.Policies {
		own := e.evaluationsOf(i)
		first, last := extent(own)
		for _, evaluation := range own {
			if evaluation.Run == "" && last > 0 {
				evaluation.setInterval(between(requestSpan, allMeasured, first, last))
			}
		}
	}
}

// extent is from the first start to the last end of the requests that have no run of their own; 0 if none has a time.
func extent(evaluations []*Evaluation) (first, last int64) {
	for _, e := range evaluations {
		if e.Run == "" && e.last > 0 {
			first, last = min(cmp.Or(first, e.first), e.first), max(last, e.last)
		}
	}
	return first, last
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
		Policy: key.policy, Population: EngineFinished, Run: key.run, Case: key.kase, IgnoreStopped: e.Config.IgnoreStopped,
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
