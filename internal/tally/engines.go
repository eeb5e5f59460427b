package tally

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// Engines is a row of counts from engine metrics, and the figures that follow from it.
type Engines struct {
	Columns EngineColumns
	Counts  []float64
}

// NewEngines returns a row of zeros that has every column.
func NewEngines(p *policy.Policy) Engines {
	columns := EngineColumns{p}
	return Engines{columns, make([]float64, columns.Gateway()+1)}
}

// Unjudged returns a copy for another policy, without the observations. The row must have every column.
func (e Engines) Unjudged(p *policy.Policy) Engines {
	other := NewEngines(p)
	copy(other.Counts, e.Counts[:NumResults])
	copy(other.Counts[other.Columns.Abandoned(0):], e.Counts[e.Columns.Abandoned(0):])
	return other
}

// AddResults counts requests by how they ended. Abandoned ones go through AddAbandoned.
func (e Engines) AddResults(results [NumResults]float64, watched bool) {
	addTo(e.Counts, results[:])
	if watched {
		e.Counts[e.Columns.Watched()]++
	}
}

// MarkGateway notes that a gateway has given counts.
func (e Engines) MarkGateway() { e.Counts[e.Columns.Gateway()]++ }

// AddObservations counts observations of one criterion.
func (e Engines) AddObservations(criterion int, pass, fail, unknown float64) {
	e.Counts[e.Columns.Observations(criterion, judge.Pass)] += pass
	e.Counts[e.Columns.Observations(criterion, judge.Fail)] += fail
	e.Counts[e.Columns.Observations(criterion, judge.CriterionUnknown)] += unknown
}

// AddAbandoned counts abandoned requests of one kind, which are a result too.
func (e Engines) AddAbandoned(k AbandonedKind, count float64) {
	e.Counts[e.Columns.Abandoned(k)] += count
	e.Counts[e.Columns.Result(Abandoned)] += count
}

// AddTime counts seconds for which the engines were followed, and those of them in which none served.
func (e Engines) AddTime(followed, outage float64) {
	e.Counts[e.Columns.followed()] += followed
	e.Counts[e.Columns.outage()] += outage
}

// AddKilled counts requests that an engine held when it died.
func (e Engines) AddKilled(count float64) { e.Counts[e.Columns.Killed()] += count }

// AddDemand counts the requests that were likely sent while engines did not serve, and those of them that were counted after all.
func (e Engines) AddDemand(expected, found float64) {
	e.Counts[e.Columns.expected()] += expected
	e.Counts[e.Columns.found()] += found
}

// AddDoubt notes a reason why the counts may be too low.
func (e Engines) AddDoubt(d Doubt) { e.Counts[e.Columns.doubt(d)]++ }

// Killed returns the requests that engines held when they died. They are no part of Offered.
func (e Engines) Killed() float64 { return e.Counts[e.Columns.Killed()] }

// TurnedAway estimates, generously, the requests that were sent while engines did not serve and that nothing counted. They are no part of Offered.
func (e Engines) TurnedAway() float64 {
	const roundingError = 1e-6
	return math.Ceil(max(0, e.UnmetDemand()-roundingError))
}

// UnmetDemand is what a row adds to TurnedAway. It is negative where the row takes an earlier estimate back.
func (e Engines) UnmetDemand() float64 {
	return e.Counts[e.Columns.expected()] - e.Counts[e.Columns.found()]
}

// Doubts returns the reasons why the counts may be too low.
func (e Engines) Doubts() (list []Doubt) {
	for d := range NumDoubts {
		if e.Counts[e.Columns.doubt(d)] > 0 {
			list = append(list, d)
		}
	}
	return list
}

// MergeGroup adds the counts of another group over the same time. Seconds do not add
// up over groups, so the outage of the worst stands for all.
func (e Engines) MergeGroup(counts []float64) {
	worst := Engines{e.Columns, counts}
	if e.OutageShare() > worst.OutageShare() {
		worst = e
	}
	followed, outage := worst.FollowedSeconds(), worst.OutageSeconds()
	e.Merge(counts)
	e.Counts[e.Columns.followed()], e.Counts[e.Columns.outage()] = followed, outage
}

// Merge adds later counts of the same group.
func (e Engines) Merge(counts []float64) { addTo(e.Counts, counts) }

// With returns the requests that have the result.
func (e Engines) With(r Result) float64 { return e.Counts[e.Columns.Result(r)] }

// Abandoned returns the abandoned requests of one kind.
func (e Engines) Abandoned(k AbandonedKind) float64 { return e.Counts[e.Columns.Abandoned(k)] }

// OutageSeconds returns the time in which no engine served.
func (e Engines) OutageSeconds() float64 { return e.Counts[e.Columns.outage()] }

// FollowedSeconds returns the time for which the engines were followed.
func (e Engines) FollowedSeconds() float64 { return e.Counts[e.Columns.followed()] }

// OutageShare returns the outage as a share of the time for which the engines were followed.
func (e Engines) OutageShare() float64 {
	outage, _ := share(e.OutageSeconds(), e.FollowedSeconds())
	return outage
}

// Ended returns the requests that the engine saw to an end, which are those that can have a span.
func (e Engines) Ended() float64 { return e.With(Finished) + e.With(EngineFailed) }

// Offered returns the requests of every result.
func (e Engines) Offered() float64 { return e.Ended() + e.With(Abandoned) + e.With(Rejected) }

// Observations returns the observations for which a criterion has the outcome.
func (e Engines) Observations(criterion int, o judge.CriterionOutcome) float64 {
	return e.Counts[e.Columns.Observations(criterion, o)]
}

// Observed returns all the observations of a criterion.
func (e Engines) Observed(criterion int) float64 {
	return e.Observations(criterion, judge.Pass) + e.Observations(criterion, judge.Fail) + e.Observations(criterion, judge.CriterionUnknown)
}

// Completion returns the share of offered requests that finished.
func (e Engines) Completion() (float64, bool) {
	return share(e.With(Finished), e.Offered())
}

// CriterionAttainment returns the share of a histogram's observations that passed.
func (e Engines) CriterionAttainment(criterion int) (Bounds, bool) {
	pass := e.Observations(criterion, judge.Pass)
	possible := pass + e.Observations(criterion, judge.CriterionUnknown)
	return Bounds{Lower: pass, Upper: possible}.shareOf(possible + e.Observations(criterion, judge.Fail))
}

// Watched reports whether abandoned requests would have shown. The row must have every column.
func (e Engines) Watched() bool { return e.Counts[e.Columns.Watched()] > 0 }
