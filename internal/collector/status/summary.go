package status

import (
	"cmp"
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// summarise copies out one window's figures. It leaves the state to assess.
func summarise(f tally.Figures) Summary {
	basis := basisOf(f)
	s := Summary{
		Attainment: boundsOf(basis.attainment(f)), SpanAttainment: boundsOf(f.Requests.Attainment()),
		Requests: Outcomes{f.Requests.With(judge.Met), f.Requests.With(judge.Missed), f.Requests.With(judge.Unknown)},
	}
	if s.Attainment != nil {
		s.Basis = basis
	}
	requests, tokens, found := f.Goodput()
	s.GoodputRequests, s.GoodputTokens = boundsOf(requests, found), boundsOf(tokens, found)
	if e := f.Engines; e != nil {
		s.OutageSeconds = e.OutageSeconds()
		s.EngineRequests = &Results{
			Finished: e.With(tally.Finished), Failed: e.With(tally.EngineFailed), Rejected: e.With(tally.Rejected),
			Abandoned: e.With(tally.Abandoned), DrivenAway: e.Abandoned(tally.DrivenAway), Stopped: e.Abandoned(tally.Stopped),
		}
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
