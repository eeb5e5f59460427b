package status

import (
	"cmp"
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// summarise copies out one window's figures. It leaves the state to assess.
// watched tells that clients who leave would have shown.
func summarise(f tally.Figures, watched bool) Summary {
	basis := basisOf(f)
	s := Summary{
		Attainment: boundsOf(basis.attainment(f)), SpanAttainment: boundsOf(f.Requests.Attainment()),
		Requests: Outcomes{f.Requests.With(judge.Met), f.Requests.With(judge.Missed), f.Requests.With(judge.Unknown)},
	}
	if s.Attainment != nil {
		s.Basis = basis
	}
	if e := f.Engines; e != nil {
		s.OutageSeconds, s.EngineRequests = e.OutageSeconds(), resultsOf(e, watched)
	}
	// Where requests finish but their spans have stopped coming, goodput is not known to be 0.
	if spansStopped := f.Requests.Total() == 0 && f.Engines != nil && f.Engines.With(tally.Finished) > 0; !spansStopped {
		requests, tokens, found := f.Goodput()
		s.GoodputRequests, s.GoodputTokens = boundsOf(requests, found), boundsOf(tokens, found)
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
			Target: c.Target, Attainment: boundsOf(basis.criterionAttainment(f, i)),
		})
	}
	return s
}

// resultsOf leaves out every zero that only means that nobody looked.
func resultsOf(e *tally.Engines, watched bool) *Results {
	if e.Offered() == 0 && e.FollowedSeconds() == 0 {
		return nil
	}
	r := &Results{Finished: e.With(tally.Finished), Failed: e.With(tally.EngineFailed), Rejected: e.With(tally.Rejected)}
	if left := e.With(tally.Abandoned); watched || left > 0 {
		r.Abandoned, r.DrivenAway, r.Stopped = &left, new(e.Abandoned(tally.DrivenAway)), new(e.Abandoned(tally.Stopped))
	}
	return r
}

// plus adds two rates, of which either may be nil. A withheld lower bound adds nothing.
func (b *Bounds) plus(other *Bounds) *Bounds {
	if b == nil || other == nil {
		return cmp.Or(b, other)
	}
	return &Bounds{combined(b.Lower, other.Lower, sum), b.Upper + other.Upper}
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
