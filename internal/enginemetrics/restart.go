package enginemetrics

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// showsRestart looks for a count that fell, or a creation or start time that changed.
func (e *engine) showsRestart(s *scrape) (restarted bool) {
	for id, created := range s.created {
		earlier, known := e.created[id]
		restarted = restarted || (known && earlier != created)
	}
	for id, sample := range s.samples {
		if known := e.series[id]; known != nil && known.last != nil && !sample.delta && known.at >= e.restartedAt {
			_, fell := sample.whole.since(known.last)
			restarted = restarted || fell || ((id.role == source.TTFT || id.role == source.E2E) && known.beganAnew(sample, s.at))
		}
	}
	if restarted {
		// The other series will change too, perhaps in a later scrape. That is no second restart.
		clear(e.created)
	}
	for id, created := range s.created {
		if len(e.created) < maxSeries {
			e.created[id] = created
		}
	}
	return restarted && e.restartedAt != s.at
}

// maxFreshRate is more requests a second than an engine serves in its first moments.
const maxFreshRate = 100

// beganAnew tells that a cumulative series's start, which is where OpenMetrics's _created ends up, has moved
// past its last point. Some senders give the time at which they began to watch instead, and restart by themselves.
func (s *series) beganAnew(sample *sample, at int64) bool {
	moved := s.start != 0 && sample.start != s.start && s.at < sample.start && sample.start < at
	return moved && !s.startIsSenders && sample.whole.total() <= maxFreshRate*time.Duration(at-sample.start).Seconds()
}
