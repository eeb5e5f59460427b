package intake

import (
	"slices"
	"sync"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/dedupe"
	"github.com/otelcol-slo/otelcol-slo/internal/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// stallPatience is how many join timeouts an unfinished stream may stall for: a stall is just what a policy should catch.
const stallPatience = 8

// streams keeps the last word on each request that is reported again and again, until it is the last.
type streams struct {
	limits

	mu   sync.Mutex
	byID map[dedupe.Fingerprint]*stream
	// order is that of first arrival.
	order []*stream
}

// stream stays for a while after it is counted, so that a straggler does not start it anew.
type stream struct {
	*held
	id      dedupe.Fingerprint
	stage   source.Stage
	counted bool
}

// take returns a copy to count, unless the stream has been counted.
func (s *stream) take(due []stream) []stream {
	if s.counted {
		return due
	}
	s.counted = true
	return append(due, *s)
}

// add returns any stream that has to be counted now, to make room. Even a
// usage chunk does not end a stream, since each of its choices sends one.
func (s *streams) add(id dedupe.Fingerprint, stage source.Stage, h *held) (due []stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.byID[id]
	switch {
	case known == nil:
		if s.byID == nil {
			s.byID = map[dedupe.Fingerprint]*stream{}
		}
		known = &stream{held: h, id: id, stage: stage}
		s.byID[id], s.order = known, append(s.order, known)
	case known.counted:
	case h.request.End > known.request.End || (h.request.End == known.request.End && stage >= known.stage):
		if known.request.Success == judge.Failed { // The usage chunk does not repeat the finish reason.
			h.request.Success = judge.Failed
		}
		known.held, known.stage = h, stage
	}
	if len(s.order) > s.maxPending {
		due = s.order[0].take(due)
		delete(s.byID, s.order[0].id)
		s.order[0], s.order = nil, s.order[1:]
	}
	return due
}

func (s *streams) settle(now time.Time, all bool) (due []stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.order = slices.DeleteFunc(s.order, func(known *stream) bool {
		silent := now.Sub(known.since)
		expired := silent/stallPatience >= s.timeout
		if all || expired || (silent >= s.quiet && known.stage != source.Midstream) {
			due = known.take(due)
		}
		if expired {
			delete(s.byID, known.id)
		}
		return expired
	})
	return due
}

func (in *Intake) countStreams(due []stream, now time.Time) {
	for _, s := range due {
		var repeated [1]bool
		if in.Seen != nil {
			in.Seen.Check([]dedupe.Fingerprint{s.id}, repeated[:], now)
		}
		if repeated[0] {
			continue
		}
		if in.joined != 0 {
			in.countLate(in.waiting.addServer(&s.request, now), now)
		}
		in.countLate([]*held{s.held}, now)
	}
}
