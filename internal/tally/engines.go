package tally

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// Result is how a request ended, by an engine's own metrics.
type Result uint8

// The results.
const (
	Finished Result = iota
	EngineFailed
	Abandoned
	Rejected
	NumResults
)

func (r Result) String() string { return [...]string{"finished", "failed", "abandoned", "rejected"}[r] }

// EngineColumns says where each count from engine metrics lies in a row.
type EngineColumns struct{ Policy *policy.Policy }

// Result counts requests that ended so.
func (EngineColumns) Result(r Result) int { return int(r) }

// Observations counts a histogram's observations by a criterion's outcome.
func (EngineColumns) Observations(criterion int, o judge.CriterionOutcome) int {
	return int(NumResults) + criterion*int(judge.NumCriterionOutcomes) + int(o)
}

// Watched counts the scrapes in which abandoned requests would have shown. It is the only column not windowed.
func (c EngineColumns) Watched() int { return c.Observations(len(c.Policy.Criteria), 0) }

func (c EngineColumns) names() []string {
	names := make([]string, c.Watched()+1)
	names[c.Watched()] = "watched"
	for r := range NumResults {
		names[c.Result(r)] = r.String()
	}
	for i, criterion := range c.Policy.Criteria {
		for o := range judge.NumCriterionOutcomes {
			names[c.Observations(i, o)] = fmt.Sprintf("%s %s", criterion.Key, o)
		}
	}
	return names
}

// Engines is a row of counts from engine metrics, and the figures that follow from it.
type Engines struct {
	Columns EngineColumns
	Counts  []float64
}

// NewEngines returns a row of zeros that has every column.
func NewEngines(p *policy.Policy) Engines {
	columns := EngineColumns{p}
	return Engines{columns, make([]float64, columns.Watched()+1)}
}

// AddResults counts requests by how they ended.
func (e Engines) AddResults(results [NumResults]float64, watched bool) {
	addTo(e.Counts, results[:])
	if watched {
		e.Counts[e.Columns.Watched()]++
	}
}

// AddObservations counts observations of one criterion.
func (e Engines) AddObservations(criterion int, pass, fail, unknown float64) {
	e.Counts[e.Columns.Observations(criterion, judge.Pass)] += pass
	e.Counts[e.Columns.Observations(criterion, judge.Fail)] += fail
	e.Counts[e.Columns.Observations(criterion, judge.CriterionUnknown)] += unknown
}

// Merge adds the counts of another row of the same policy.
func (e Engines) Merge(counts []float64) { addTo(e.Counts, counts) }

// With returns the requests that have the result.
func (e Engines) With(r Result) float64 { return e.Counts[e.Columns.Result(r)] }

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
	if completion, known := e.Completion(); known {
		include(Bounds{Lower: completion, Upper: completion})
		found = found || completion == 0
	}
	joint.Lower, joint.NoLower = min(joint.Upper, max(0, joint.Lower)), joint.NoLower && joint.Upper > 0
	return joint, found
}

// Watched tells whether abandoned requests would have shown. The row must have every column.
func (e Engines) Watched() bool { return e.Counts[e.Columns.Watched()] > 0 }
