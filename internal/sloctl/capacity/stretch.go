package capacity

import (
	"iter"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
)

// stretch is the requests that one engine was sent at a steady rate.
type stretch struct {
	engine
	// length is in nanoseconds, and rate in requests a second.
	length int64
	rate   float64
}

// stretchesOf cuts a spell where its rate changed, and leaves out the requests that bore another stretch's load.
func stretchesOf(spell engine, bunching float64, window int64) (stretches []stretch) {
	parts := spell.cutAtChanges(bunching, window)
	for i, part := range parts {
		until := part.last()
		if i+1 < len(parts) {
			until = parts[i+1].first()
		}
		// Requests that all come at once load the engine for about as long as they last.
		length := max(until-part.first(), window/windowLengths)
		stretches = append(stretches, stretch{part, length, float64(len(part)) * second / float64(length)})
	}
	for i := 1; i < len(stretches); i++ {
		earlier, later := stretches[i-1], stretches[i]
		if later.rate > earlier.rate {
			earlier.leaveOutThoseEndingAfter(later.first())
		} else {
			later.leaveOutBacklog()
		}
	}
	return stretches
}

func (e engine) leaveOutThoseEndingAfter(at int64) {
	for i := range e {
		e[i].leftOut = e[i].leftOut || e[i].end > at
	}
}

// leaveOutBacklog leaves out the first arrivals, until one meets the policy and finds no more than usual in flight.
func (e engine) leaveOutBacklog() {
	count := e.countUntil(func(r request, usual float64) bool { return r.outcome == judge.Met && float64(r.inFlight) <= usual })
	for i := range count {
		e[i].leftOut = true
	}
}

// countUntil counts the requests before the first that passes a test. Usual is the mean in flight from that request on.
func (e engine) countUntil(passes func(r request, usual float64) bool) int {
	var rest float64
	for _, r := range e {
		rest += float64(r.inFlight)
	}
	for i, r := range e {
		if passes(r, rest/float64(len(e)-i)) {
			return i
		}
		rest -= float64(r.inFlight)
	}
	return len(e)
}

// loadMeasure gives the requests of a stretch that count, each with its load in arrivals a window.
type loadMeasure func(s stretch, window int64) iter.Seq2[request, float64]

// likelyLoads allows that an engine at which no request meets the policy may be working off a backlog.
// The load is then at least the mean since that began.
func (s stretch) likelyLoads(window int64) iter.Seq2[request, float64] {
	return func(yield func(request, float64) bool) {
		lastMet := s.first()
		for i, r := range s.engine {
			if r.outcome == judge.Met {
				lastMet = r.start
			}
			load := s.arrivalsAround(r, window)
			if since := max(s.first(), lastMet-window/2); r.start-since > window {
				load = max(load, float64(i-s.before(since))*float64(window)/float64(r.start-since))
			}
			if !r.leftOut && !yield(r, load) {
				return
			}
		}
	}
}

// cautiousLoads excuses no miss by a backlog, and gives no credit for the requests that met while the engine was still filling.
func (s stretch) cautiousLoads(window int64) iter.Seq2[request, float64] {
	return func(yield func(request, float64) bool) {
		filling := s.countUntil(func(r request, usual float64) bool { return float64(r.inFlight) >= usual })
		for i, r := range s.engine {
			if r.leftOut || (i < filling && r.outcome == judge.Met) {
				continue
			}
			if !yield(r, s.arrivalsAround(r, window)) {
				return
			}
		}
	}
}

// arrivalsAround counts the arrivals in a window around a request's own. The window stays within the stretch,
// so the first requests of a fast step belong to that step, though they found the engine empty.
func (s stretch) arrivalsAround(r request, window int64) float64 {
	if s.length <= window {
		return s.rate * float64(window) / second
	}
	from := min(max(r.start-window/2, s.first()), s.first()+s.length-window)
	return float64(len(s.between(from, from+window+1)))
}
