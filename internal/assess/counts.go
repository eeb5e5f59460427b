package assess

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// countsTolerance is how far the counts' attainment may lie above what the histograms allow, since Collectors report a little late.
const countsTolerance = 0.01

// Counts are what Collectors counted of a policy in slo.offered.requests.
type Counts struct {
	Columns tally.OfferedColumns
	Row     []float64
	// By is the one source that is read, as several may have seen the same request.
	By tally.SeenBy
	// Unwatched is the share of the time in which a Collector was restarting.
	Unwatched float64
}

// NewCounts returns counts of no request.
func NewCounts(p *policy.Policy) *Counts {
	columns := tally.OfferedColumns{Policy: p}
	return &Counts{Columns: columns, Row: make([]float64, columns.Requests(tally.NumSeenBy, tally.Joint, 0))}
}

// Outcomes returns those of one criterion, or of tally.Joint.
func (c *Counts) Outcomes(criterion int) tally.Outcomes {
	return tally.Outcomes(c.Row[c.Columns.Requests(c.By, criterion, 0):])
}

// Total includes the stop buttons.
func (c *Counts) Total() float64 {
	outcomes := c.Outcomes(tally.Joint)
	return certainlyCame(outcomes) + outcomes[tally.OfferedStopped]
}

func certainlyCame(o tally.Outcomes) float64 {
	return o[tally.OfferedMet] + o[tally.OfferedMissed] + o[tally.OfferedUnknown]
}

// counted returns the requests of all outcomes, less the stop buttons if those are ignored.
func (e Evidence) counted(o tally.Outcomes) float64 {
	if e.IgnoreStopped {
		return certainlyCame(o)
	}
	return certainlyCame(o) + o[tally.OfferedStopped]
}

// Uncounted returns how many requests the Collectors missed, by the engines' metrics or else by the traffic while they watched.
// It is negative where they counted too many.
func (e Evidence) Uncounted() float64 {
	counted := e.counted(e.Counts.Outcomes(tally.Joint))
	if e.Engines == nil {
		return counted * e.Counts.Unwatched / (1 - e.Counts.Unwatched)
	}
	return e.RequestsOn(Histograms).Upper - counted
}

// countedRequests is RequestsOn for the counts.
func (e Evidence) countedRequests() tally.Bounds {
	if e.Engines != nil {
		return e.RequestsOn(Histograms)
	}
	outcomes := e.Counts.Outcomes(tally.Joint)
	return tally.Bounds{Lower: certainlyCame(outcomes), Upper: e.counted(outcomes) + e.Uncounted()}
}

// ofCountsAlone bounds the attainment by the counts. A request that they lack, or have twice, may have been good or bad.
func (e Evidence) ofCountsAlone(criterion int) (tally.Bounds, bool) {
	outcomes := e.Counts.Outcomes(criterion)
	missing, surplus := max(0, e.Uncounted()), max(0, -e.Uncounted())
	if certainlyCame(outcomes) <= surplus {
		return tally.Bounds{}, false
	}
	met, missed := max(0, outcomes[tally.OfferedMet]-surplus), max(0, outcomes[tally.OfferedMissed]-surplus)
	return tally.Bounds{
		Lower: met / (e.counted(outcomes) + missing - surplus),
		Upper: 1 - missed/(certainlyCame(outcomes)+missing-surplus),
	}, true
}

func (e Evidence) ofHistogramsAlone(criterion int) (tally.Bounds, bool) {
	if criterion == tally.Joint || e.Engines == nil {
		return e.HistogramAttainment()
	}
	return e.ofHistograms(criterion, criterion+1, e.Now.OverdueBy[e.policy().Criteria[criterion].Key])
}

// ofCounts narrows the counts' bounds by the histograms'. Where the two disagree, the worse holds.
func (e Evidence) ofCounts(criterion int) (tally.Bounds, bool) {
	histograms, observed := e.ofHistogramsAlone(criterion)
	share, found := e.ofCountsAlone(criterion)
	if !found {
		return histograms, observed
	}
	if observed {
		share.Upper = min(share.Upper, histograms.Upper)
	}
	if observed && !histograms.NoLower {
		share.Lower = max(share.Lower, histograms.Lower)
	}
	share.Lower = min(share.Lower, share.Upper)
	return e.withDoubts(share, true)
}

// CountsMisfit says why the counts are not of the requests that the engines served, or "".
func (e Evidence) CountsMisfit() string {
	if e.Engines == nil {
		return ""
	}
	came, counted := e.RequestsOn(Histograms), e.counted(e.Counts.Outcomes(tally.Joint))
	if counted < (1-CoverageSlack)*came.Lower || counted > (1+CoverageSlack)*came.Upper {
		cause := "a Collector was down, or none watches some engines"
		if counted > came.Upper {
			cause = "two Collectors count the same requests, or the server lacks some engines"
		}
		return fmt.Sprintf("they have %s requests and the engines %s, as when %s", numbers.Count(counted), numbers.Count(came.Lower), cause)
	}
	share, _ := e.ofCountsAlone(tally.Joint)
	if histograms, observed := e.HistogramAttainment(); observed && share.Lower > histograms.Upper+countsTolerance {
		return "they show fewer misses than the engines' histograms prove"
	}
	return ""
}
