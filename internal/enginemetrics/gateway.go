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
	t.byGateway[e.kind] |= e.policies
	for kind, policies := range t.byGateway {
		if kind != e.kind {
			t.doubtGateway(twoGateways, policies&e.policies)
		}
	}
	if len(e.series) >= maxGatewaySeries {
		t.doubtGateway(tooManySeries, e.policies)
	}
	left := ended[tally.Abandoned]
	ended[tally.Abandoned] = 0
	t.count(e, at, func(i int, counts tally.Engines) {
		counts.MarkGateway()
		if !t.policies[i].HasServerCriteria() {
			counts.AddResults(ended, left > 0)
			counts.AddAbandoned(tally.Unexplained, left)
		} else if left+ended[tally.EngineFailed]+ended[tally.Rejected] > 0 {
			t.doubtGateway(gatewayLosses, selector.Only(i))
		}
		for _, g := range gains {
			if !g.failure && !g.aborted { // How long it took to fail says nothing.
				t.judge(counts, e.kind, g)
			}
		}
	})
}

// doubtGateway keeps the reason for a report on files, and logs it once otherwise.
func (t *Tracker) doubtGateway(why string, policies selector.PolicySet) {
	if policies == 0 {
		return
	}
	if t.doubts[why] |= policies; !t.FromFiles {
		t.warnTwice("A policy's figures from metrics may be wrong: " + why)
	}
}

// restartShownBy returns the time from which series count anew. If those of a gateway that began again had been
// missing, it restarted when they went, and what its other series have shown since then is counted already.
func (e *engine) restartShownBy(s *scrape) int64 {
	if !e.kind.Gateway {
		return s.at
	}
	var lastSeen int64
	for id, sample := range s.samples {
		known := e.series[id]
		if known == nil || known.last == nil || sample.delta {
			continue
		}
		if _, fell := sample.whole.since(known.last); fell || known.beganAnew(sample, s.at) {
			lastSeen = max(lastSeen, known.at)
		}
	}
	if lastSeen == 0 || lastSeen >= e.settledAt {
		return s.at
	}
	return lastSeen + 1
}

// isNewborn tells that a gateway's series began just now, and after the tracker did. A gateway lists no series before its first request.
func (e *engine) isNewborn(id seriesID, sample *sample, at, since int64) bool {
	born := sample.start
	if created := e.created[aliasID{id, sample.rank}]; created > 0 {
		born = int64(created * 1e9)
	}
	return e.kind.Gateway && since <= born && born < at && at-born <= int64(newborn)
}
