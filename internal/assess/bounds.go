package assess

import (
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Basis is the evidence that an attainment rests on.
type Basis string

// The bases, which are those of slo.offered.attainment, slo.attainment, slo.aggregate.attainment and slo.offered.requests.
const (
	Offered    Basis = "offered"
	Spans      Basis = "spans"
	Histograms Basis = "histograms"
	Collected  Basis = "counts"
)

// CoverageSlack is how far two counts of the same requests may differ before one is no fair sample of the other.
const CoverageSlack = 0.1

// Basis picks the attainment that leaves out the fewest requests.
func (e Evidence) Basis() Basis {
	offered, found := e.OfferedAttainment()
	switch {
	case e.Counts != nil:
		return Collected
	case e.isClients():
		return Spans
	case !found && (e.Engines == nil || e.Requests.Total() > 0):
		return Spans
	case !found:
		return Histograms
	}
	if coverage, known := e.SpanCoverage(); known && coverage < 1-CoverageSlack && !e.SharedEngines {
		if histograms, observed := e.HistogramAttainment(); observed && histograms.Upper < offered.Lower {
			return Histograms
		}
	}
	return Offered
}

// Attainment is the share of requests that met the policy, on the best basis. Gates and states go by it.
func (e Evidence) Attainment() (tally.Bounds, bool) { return e.AttainmentOn(e.Basis()) }

// AttainmentOn is the share of requests that met the policy, on a given basis.
func (e Evidence) AttainmentOn(basis Basis) (tally.Bounds, bool) {
	switch basis {
	case Offered:
		return e.OfferedAttainment()
	case Histograms:
		return e.HistogramAttainment()
	case Collected:
		return e.ofCounts(tally.Joint)
	default:
		return e.ofSpans(e.Requests.Attainment())
	}
}

// CriterionAttainment is the share of requests that passed one criterion, on the best basis. That of server.itl is a share of gaps.
func (e Evidence) CriterionAttainment(criterion int) (tally.Bounds, bool) {
	key := e.policy().Criteria[criterion].Key
	if key == policy.ServerITL && e.Engines != nil {
		return e.shareOfGaps(criterion)
	}
	ofSpans, found := e.Requests.CriterionAttainment(criterion)
	switch e.Basis() {
	case Offered:
		return e.ofOffered(ofSpans, found, e.Now.OverdueBy[key])
	case Histograms:
		return e.ofHistogramsAlone(criterion)
	case Collected:
		return e.ofCounts(criterion)
	default:
		return e.ofSpans(ofSpans, found)
	}
}

func (e Evidence) policy() *policy.Policy { return e.Requests.Columns.Policy }

func (e Evidence) ofSpans(share tally.Bounds, found bool) (tally.Bounds, bool) {
	if total := e.Requests.Total(); found && e.maybeLost() > 0 {
		share.Lower *= total / (total + e.maybeLost())
	}
	return e.withDoubts(share, found)
}

// OfferedAttainment is the attainment of the spans, scaled down by the requests that left none.
func (e Evidence) OfferedAttainment() (tally.Bounds, bool) {
	ofSpans, found := e.Requests.Attainment()
	return e.ofOffered(ofSpans, found, e.Now.Overdue)
}

func (e Evidence) ofOffered(ofSpans tally.Bounds, hasSpans bool, overdue float64) (tally.Bounds, bool) {
	if e.policy().CountsClients() || (e.Engines == nil && e.Now.Overdue == 0) {
		return tally.Bounds{}, false
	}
	ended, finished := e.ended()
	if finished == 0 {
		return e.withDoubts(e.losses(overdue).shareOfOffered(tally.Bounds{}, ended), ended > 0 || e.hasLosses())
	}
	hasEngineCounts := e.SharedEngines || e.hasLosses() || e.Engines.Ended() > 0
	// A request that failed in the engine may have no span, or one that looks good.
	unseenFailures := max(0, ended-finished-e.Requests.Failed())
	// Where the scrapes lack some requests that have spans, at best none of those failed.
	atMostFinished := ended - (ended-finished)*ended/max(ended, e.Requests.Total())
	good := tally.Bounds{Upper: min(ofSpans.Upper*ended, atMostFinished), NoLower: ofSpans.NoLower}
	good.Lower = min(max(0, ofSpans.Lower*ended-unseenFailures), good.Upper)
	return e.withDoubts(e.losses(overdue).shareOfOffered(good, ended), hasSpans && hasEngineCounts)
}

// ended returns the requests that can have a span, and those of them that finished. The spans stand in where the engines cannot say.
func (e Evidence) ended() (all, finished float64) {
	if e.Engines == nil || e.Engines.Ended() == 0 || e.SharedEngines {
		return e.Requests.Total(), e.Requests.Total()
	}
	return e.Engines.Ended(), e.Engines.With(tally.Finished)
}

// LostShare returns the most that the requests with no latency may be of all that were offered.
func (e Evidence) LostShare() float64 {
	ended, finished := e.ended()
	timed := ended
	if e.Requests.Total() == 0 { // A failed request is among the spans, but in no histogram.
		timed = finished
	}
	if ended == 0 && !e.hasLosses() {
		return 0
	}
	return 1 - e.losses(e.Now.Overdue).shareOfOffered(tally.Bounds{Lower: timed}, ended).Lower
}

// HistogramAttainment bounds the share of offered requests that met the policy, by the engines' metrics alone.
func (e Evidence) HistogramAttainment() (tally.Bounds, bool) {
	if e.Engines == nil {
		return tally.Bounds{}, false
	}
	return e.ofHistograms(0, len(e.policy().Criteria), e.Now.Overdue)
}

// ofHistograms bounds the share that finished and passed a range of criteria.
// Histograms do not say whether the same requests missed each: at worst none did, and at best all did.
func (e Evidence) ofHistograms(from, to int, overdue float64) (tally.Bounds, bool) {
	n := e.Engines
	finished := n.With(tally.Finished)
	good := tally.Bounds{Lower: finished, Upper: finished}
	ceiling, anyObserved := 1.0, false
	for i := from; i < to; i++ {
		passed, observed := n.CriterionAttainment(i)
		anyObserved = anyObserved || observed
		if !observed || e.policy().Criteria[i].Key == policy.ServerITL {
			good.NoLower = good.NoLower || passed.Lower < 1 // Nothing says how many requests the slow gaps were in.
			continue
		}
		// A histogram may also hold requests that left or still run, as that of TTFT does. At worst the finished
		// ones have all its misses, and at best all its passes. One that lacks some of them is taken as a sample.
		requests := max(finished, n.Observed(i))
		// Some engines count a failed request as finished too, so the misses weigh as a share of the finished alone.
		good.Lower -= (1 - passed.Lower) * requests * n.Ended() / max(1, finished)
		good.Upper = min(good.Upper, passed.Upper*max(requests, n.Ended()))
		// A late first token is a miss, however the request ends. An answer that was cut short has no TPOT to speak of.
		if e.policy().Criteria[i].Key != policy.ServerTPOT || n.With(tally.Abandoned) == 0 {
			ceiling = min(ceiling, passed.Upper)
		}
	}
	e.SharedEngines = false // The histograms are of all the groups too.
	share := e.losses(overdue).shareOfOffered(good, n.Ended())
	share.Upper = min(share.Upper, ceiling)
	share.Lower = min(max(0, share.Lower), share.Upper)
	share.NoLower = share.NoLower && finished > 0
	return e.withDoubts(share, share.Upper < 1 || (finished > 0 && anyObserved) || (finished == 0 && e.hasLosses()))
}

// shareOfGaps is the attainment of server.itl. It assumes that the requests which were turned away would have had as many gaps as the rest.
func (e Evidence) shareOfGaps(criterion int) (tally.Bounds, bool) {
	share, found := e.Engines.CriterionAttainment(criterion)
	if turnedAway := e.Engines.TurnedAway(); turnedAway > 0 {
		share.Lower *= e.Engines.Offered() / (e.Engines.Offered() + turnedAway)
	}
	return e.withDoubts(share, found)
}

// Met returns the offered requests that met the policy by their spans, on the scale of the engines' count.
func (e Evidence) Met() float64 {
	if e.Requests.Total() == 0 {
		return 0
	}
	ended, finished := e.ended()
	return min(finished, ended*e.Requests.With(judge.Met)/e.Requests.Total())
}
