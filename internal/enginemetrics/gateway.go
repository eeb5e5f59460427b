package enginemetrics

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// maxGatewaySeries is for one set of labels. A gateway divides its counters by route, status and more.
	maxGatewaySeries = 1024
	// newborn is how old a series may be when it is first seen, and still be counted from zero.
	newborn = time.Minute
)

// countGateway counts what a gateway's scrape gained. A policy that has server criteria too
// gets the requests' results from its engines, so that the two are never added together.
func (t *Tracker) countGateway(e *engine, at int64, gains []gain, ended [tally.NumResults]float64) {
	if len(gains) == 0 {
		return
	}
	left := ended[tally.Abandoned]
	ended[tally.Abandoned] = 0
	t.count(e, at, func(i int, counts tally.Engines) {
		counts.MarkGateway()
		if !t.policies[i].HasServerCriteria() {
			counts.AddResults(ended, left > 0)
			counts.AddAbandoned(tally.Unexplained, left)
		} else if left+ended[tally.EngineFailed]+ended[tally.Rejected] > 0 {
			t.doubts[gatewayLosses] |= selector.Only(i)
		}
		for _, g := range gains {
			if !g.failure && !g.aborted { // How long it took to fail says nothing.
				t.judge(counts, e.kind, g)
			}
		}
	})
}

// isNewborn tells that a gateway's series began just now, and after the tracker did. A gateway lists no series before its first request.
func (e *engine) isNewborn(id seriesID, sample *sample, at, since int64) bool {
	born := sample.start
	if created := e.created[aliasID{id, sample.rank}]; created > 0 {
		born = int64(created * 1e9)
	}
	return e.kind.Gateway && since <= born && born < at && at-born <= int64(newborn)
}
