package tally

import (
	"math"
	"slices"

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
	return math.Ceil(max(0, e.Counts[e.Columns.expected()]-e.Counts[e.Columns.found()]-1e-6))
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

// MergeGroup adds the counts of another group over the same time. Nobody knows how many requests
// an outage turned away, so that of the worst group stands for all.
func (e Engines) MergeGroup(counts []float64) {
	worst := Engines{e.Columns, counts}
	if e.OutageShare() > worst.OutageShare() {
		worst = e
	}
	followed, outage := worst.Counts[e.Columns.followed()], worst.OutageSeconds()
	e.Merge(counts)
	e.Counts[e.Columns.followed()], e.Counts[e.Columns.outage()] = followed, outage
}

// Merge adds later counts of the same group.
func (e Engines) Merge(counts []float64) { addTo(e.Counts, counts) }

// With returns the requests that have the result.
func (e Engines) With(r Result) float64 { return e.Counts[e.Columns.Result(r)] }

// Abandoned returns the abandoned requests of one kind.
func (e Engines) Abandoned(k AbandonedKind) float64 { return e.Counts[e.Columns.Abandoned(k)] }

// WithoutStopButtons returns a copy in which those requests were never made.
func (e Engines) WithoutStopButtons() Engines {
	rest := Engines{e.Columns, slices.Clone(e.Counts)}
	rest.AddAbandoned(Stopped, -e.Abandoned(Stopped))
	return rest
}

// OutageSeconds returns the time in which no engine served.
func (e Engines) OutageSeconds() float64 { return e.Counts[e.Columns.outage()] }

// FollowedSeconds returns the time for which the engines were followed.
func (e Engines) FollowedSeconds() float64 { return e.Counts[e.Columns.followed()] }

// OutageShare returns the outage as a share of the time for which the engines were followed.
func (e Engines) OutageShare() float64 {
	share, _ := Bounds{Lower: e.OutageSeconds()}.shareOf(e.Counts[e.Columns.followed()])
	return share.Lower
}

// ShareOfOffered bounds the share of all offered requests that the given ones are. The lower bound takes it that
// requests kept coming through an outage, and the upper bound that stop buttons were never offered.
func (e Engines) ShareOfOffered(requests float64) (Bounds, bool) {
	offered, wanted := e.Offered(), e.Offered()-e.Abandoned(Stopped)
	switch {
	case wanted > 0:
		return Bounds{Lower: min(requests/offered, 1-e.OutageShare()), Upper: min(1, requests/wanted)}, true
	case e.OutageSeconds() > 0:
		return Bounds{}, true
	default: // Stop buttons alone say nothing either way.
		return Bounds{Upper: 1}, offered > 0
	}
}

// Ended returns the requests that the engine saw to an end, which are those that can have a span.
func (e Engines) Ended() float64 { return e.With(Finished) + e.With(EngineFailed) }

// Offered returns the requests of every result.
func (e Engines) Offered() float64 { return e.Ended() + e.With(Abandoned) + e.With(Rejected) }

// Observations returns the observations for which a criterion has the outcome.
func (e Engines) Observations(criterion int, o judge.CriterionOutcome) float64 {
	return e.Counts[e.Columns.Observations(criterion, o)]
}

// Completion returns the share of offered requests that finished.
func (e Engines) Completion() (float64, bool) {
	share, found := Bounds{Lower: e.With(Finished)}.shareOf(e.Offered())
	return share.Lower, found
}

// CriterionAttainment returns the share of a histogram's observations that passed.
func (e Engines) CriterionAttainment(criterion int) (Bounds, bool) {
	pass := e.Observations(criterion, judge.Pass)
	possible := pass + e.Observations(criterion, judge.CriterionUnknown)
	return Bounds{Lower: pass, Upper: possible}.shareOf(possible + e.Observations(criterion, judge.Fail))
}

// Attainment bounds the share of offered requests that met the policy, by histograms alone.
func (e Engines) Attainment() (Bounds, bool) { return e.jointShare(0, len(e.Columns.Policy.Criteria)) }

// OfferedCriterionAttainment is the same for one criterion. That of server.itl is a share of gaps, as it is.
func (e Engines) OfferedCriterionAttainment(criterion int) (Bounds, bool) {
	if e.Columns.Policy.Criteria[criterion].Key == policy.ServerITL {
		return e.CriterionAttainment(criterion)
	}
	return e.jointShare(criterion, criterion+1)
}

// jointShare bounds the share that finished and passed a range of criteria. Histograms do not
// say whether the same requests missed each: at worst none did, and at best all did.
func (e Engines) jointShare(from, to int) (joint Bounds, found bool) {
	joint = Bounds{Lower: 1, Upper: 1}
	include := func(share Bounds) {
		joint.Lower, joint.Upper = joint.Lower-(1-share.Lower), min(joint.Upper, share.Upper)
	}
	for i := from; i < to; i++ {
		if e.Columns.Policy.Criteria[i].Key == policy.ServerITL {
			continue // It counts gaps, not requests.
		}
		if share, observed := e.CriterionAttainment(i); observed {
			include(share)
			found = true
		} else {
			joint.NoLower = true
		}
	}
	if finished, known := e.ShareOfOffered(e.With(Finished)); known {
		include(finished)
		found = found || finished.Upper == 0
	}
	joint.Lower, joint.NoLower = min(joint.Upper, max(0, joint.Lower)), joint.NoLower && joint.Upper > 0
	return joint, found
}

// Watched tells whether abandoned requests would have shown. The row must have every column.
func (e Engines) Watched() bool { return e.Counts[e.Columns.Watched()] > 0 }
