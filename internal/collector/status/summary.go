package status

import (
	"cmp"
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// summarise copies out an assessment. showsLeavers tells that clients who leave would have shown.
func summarise(a *assess.Assessment, showsLeavers bool) Summary {
	f := a.Evidence
	s := Summary{
		State: a.State, Reason: a.Reason, Attainment: view.BoundsOf(f.Attainment()), SpanAttainment: view.BoundsOf(f.Requests.Attainment()),
		Requests: Outcomes{f.Requests.With(judge.Met), f.Requests.With(judge.Missed), f.Requests.With(judge.Unknown)},
	}
	if s.Attainment != nil {
		s.Basis = f.Basis()
	}
	if e := f.Engines; e != nil {
		s.OutageSeconds, s.EngineRequests = e.OutageSeconds(), resultsOf(e, f.Now.Overdue, showsLeavers)
	}
	if a.Goodput != nil {
		s.GoodputRequests, s.GoodputTokens = view.BoundsOf(a.Goodput.Requests, true), view.BoundsOf(a.Goodput.Tokens, !lacksTokens(f))
	}
	for _, load := range a.Loads {
		s.Engines = s.Engines.plus(load)
	}
	for cause := range judge.NumCauses {
		if misses := f.Requests.Misses(cause); misses > 0 {
			s.Causes = append(s.Causes, Cause{cause.String(), misses})
		}
	}
	slices.SortStableFunc(s.Causes, func(a, b Cause) int { return cmp.Compare(b.Misses, a.Misses) })
	for i, c := range f.Requests.Columns.Policy.Criteria {
		s.Criteria = append(s.Criteria, Criterion{
			Key: c.Key.String(), MaxMS: c.MaxMS, PerInputTokenMS: c.PerInputTokenMS, PerOutputTokenMS: c.PerOutputTokenMS,
			Target: c.Target, Attainment: view.BoundsOf(f.CriterionAttainment(i)),
		})
	}
	return s
}

// lacksTokens tells that requests may have been good, and that none said how many tokens it got.
func lacksTokens(e assess.Evidence) bool {
	return e.Requests.Good().Upper > 0 && e.Requests.GoodTokens().Upper == 0
}

// resultsOf leaves out every zero that only means that nobody looked.
func resultsOf(e *tally.Engines, overdue float64, showsLeavers bool) *Results {
	if e.Offered()+overdue+e.Killed()+e.TurnedAway() == 0 && e.FollowedSeconds() == 0 {
		return nil
	}
	r := &Results{
		Finished: e.With(tally.Finished), Failed: e.With(tally.EngineFailed), Rejected: e.With(tally.Rejected),
		Overdue: overdue, Killed: e.Killed(), TurnedAway: e.TurnedAway(),
	}
	if left := e.With(tally.Abandoned); showsLeavers || left > 0 {
		r.Abandoned, r.DrivenAway, r.Stopped = &left, new(e.Abandoned(tally.DrivenAway)), new(e.Abandoned(tally.Stopped))
	}
	return r
}

// plus returns the engines with a group's added. The receiver may be nil.
func (e *Engines) plus(load *tally.Load) *Engines {
	e = cmp.Or(e, &Engines{})
	return &Engines{
		Serving: e.Serving + load.Engines[tally.Serving], Stalled: e.Stalled + load.Engines[tally.Stalled], Down: e.Down + load.Engines[tally.Down],
		Running: combined(e.Running, load.Running, sum), Waiting: combined(e.Waiting, load.Waiting, sum),
		KVUtilization: combined(e.KVUtilization, load.KVUsage, math.Max),
	}
}

func sum(a, b float64) float64 { return a + b }

func combined(a, b *float64, combine func(a, b float64) float64) *float64 {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(combine(*a, *b))
}
