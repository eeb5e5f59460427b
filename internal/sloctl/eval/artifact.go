package eval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/requests/join"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// artifacts are held until all input is read: their policy and spans may come at any point.
type artifacts struct {
	byFile map[string]*artifact
	index  join.Index
	// spans and requests count those read, of any phase.
	spans, requests int
}

type artifact struct {
	policy  *policy.Policy
	cases   map[string][]*source.StormlogRequest
	windows map[string]*capture.PhaseWindow
	// oddPhase tells that a phase of no known name has been warned of.
	oddPhase bool
}

func (a *artifacts) present() bool { return len(a.byFile) > 0 }

func (e *evaluator) addArtifactEvent(event capture.ArtifactEvent) error {
	if e.sawSpans {
		return errors.New("this artifact comes after spans that it may need: give it first")
	}
	if e.artifacts.byFile == nil {
		e.artifacts.byFile = map[string]*artifact{}
	}
	a := e.artifacts.byFile[event.File]
	if a == nil {
		a = &artifact{cases: map[string][]*source.StormlogRequest{}, windows: map[string]*capture.PhaseWindow{}}
		e.artifacts.byFile[event.File] = a
	}
	if event.Request != nil {
		e.artifacts.requests++
	}
	switch {
	case event.Request != nil && event.Request.Measured():
		id := cmp.Or(event.Request.CaseID, "unknown")
		a.cases[id] = append(a.cases[id], event.Request)
	case event.Request != nil && event.Request.Phase != "warmup" && !a.oddPhase:
		a.oddPhase = true
		e.leaveOut(fmt.Sprintf("%s: requests of phase %q were left out: only %q ones count", event.File, event.Request.Phase, source.StormlogMeasured))
	case event.Window != nil && event.Window.Phase == source.StormlogMeasured:
		a.windows[event.Window.CaseID] = event.Window
	case event.Policy != nil && a.policy != nil:
		return errors.New("this is a second infer.slo record, and an artifact may have one")
	case event.Policy != nil:
		if a.policy = event.Policy; len(e.Policies) == 0 {
			return RefuseSliding(a.policy)
		}
	}
	return nil
}

func (a *artifacts) addSpans(traces ptrace.Traces, sources *source.Catalog) {
	reader, labels := sources.NewSpanReader(true), selector.NewSchema(nil).NewLabels()
	for span := range walk.Spans(traces) {
		var request source.Request
		if reader.Read(span, labels, &request) && !request.Client {
			a.spans++
			a.index.AddServer(&request)
		}
	}
}

func (e *evaluator) judgeArtifacts() error {
	if a := &e.artifacts; a.spans > a.requests {
		e.warn(fmt.Sprintf("there are %d spans for the artifacts' %d requests: a span counts only through its request, so judge other traffic by itself", a.spans, a.requests))
	}
	for _, file := range slices.Sorted(maps.Keys(e.artifacts.byFile)) {
		a, policies := e.artifacts.byFile[file], e.Policies
		if len(policies) == 0 {
			if a.policy == nil {
				return fmt.Errorf("%s has no infer.slo record: %w", file, ErrNoPolicy)
			}
			SetTarget(a.policy, e.Target, e.warn)
			policies = []config.CompiledPolicy{{Policy: a.policy}}
			if len(a.cases) == 0 {
				e.evaluation(evaluationKey{policy: a.policy, run: file})
			}
		}
		if len(a.cases) == 0 {
			e.leaveOut(file + ": the artifact has no measured requests")
		}
		for _, id := range slices.Sorted(maps.Keys(a.windows)) {
			if len(a.cases[cmp.Or(id, "unknown")]) == 0 {
				e.leaveOut(fmt.Sprintf("%s: case %q was measured, but has no requests", file, id))
			}
		}
		shared := a.sharedJoinIDs()
		for _, id := range slices.Sorted(maps.Keys(a.cases)) {
			records := a.cases[id]
			c := cohort{run: file, caseID: id, joined: true, interval: rateInterval(a.windows[id], records), issues: cohortIssues(records, shared)}
			e.begin(&c, policies)
			for _, record := range records {
				request := record.Request()
				e.artifacts.index.AddClient(&request).Complete(&request.Observation)
				c.judge(&request, record.Model)
			}
		}
	}
	return nil
}

// rateInterval is nil where the record lacks a bound. An open loop is never
// divided by its drain, or its rate would depend on when its requests finished.
func rateInterval(w *capture.PhaseWindow, records []*source.StormlogRequest) *Interval {
	closed := w != nil && cmp.Or(w.ArrivalMode, "closed") == "closed"
	switch {
	case w == nil:
	case w.StartedAt.Present && closed && w.DrainedAt.Present:
		return between(measuredSpan, allMeasured, w.StartedAt.Value, w.DrainedAt.Value)
	case w.StartedAt.Present && !closed && w.Scheduled.Present:
		return between(scheduledWindow, arrivalCohort, w.StartedAt.Value, w.StartedAt.Value+w.Scheduled.Value)
	default:
		return nil
	}
	var starts, ends []int64
	for _, r := range records {
		if r.StartedAt.Present && r.EndedAt.Present {
			starts, ends = append(starts, r.StartedAt.Value), append(ends, r.EndedAt.Value)
		}
	}
	if len(starts) == 0 {
		return nil
	}
	return between(requestSpan, allMeasured, slices.Min(starts), slices.Max(ends))
}

// sharedJoinIDs returns those that are in several cases, whose requests would all be joined to one span.
func (a *artifact) sharedJoinIDs() map[string]bool {
	caseOf, shared := map[string]string{}, map[string]bool{}
	for caseID, records := range a.cases {
		for _, r := range records {
			if other, seen := caseOf[r.XRequestID]; seen && other != caseID {
				shared[r.XRequestID] = true
			}
			caseOf[r.XRequestID] = caseID
		}
	}
	return shared
}

// CohortIssue counts the requests that repeat an id, which should be of one alone.
type CohortIssue struct {
	Field   string
	Repeats int
}

// Code is the issue as JSON has it.
func (i CohortIssue) Code() string { return fmt.Sprintf("duplicate_%s: %d", i.Field, i.Repeats) }

func cohortIssues(records []*source.StormlogRequest, sharedJoinIDs map[string]bool) []CohortIssue {
	issues := []CohortIssue{}
	check := func(name string, idOf func(*source.StormlogRequest) string, inOtherCases map[string]bool) {
		seen, repeats := map[string]bool{}, 0
		for _, r := range records {
			id := idOf(r)
			if id != "" && (seen[id] || inOtherCases[id]) {
				repeats++
			}
			seen[id] = true
		}
		if repeats > 0 {
			issues = append(issues, CohortIssue{name, repeats})
		}
	}
	check("request_id", func(r *source.StormlogRequest) string { return r.RequestID }, nil)
	check("x_request_id", func(r *source.StormlogRequest) string { return r.XRequestID }, sharedJoinIDs)
	return issues
}
