package requests

import (
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/requests/dedupe"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// stallTimeouts is for how many join timeouts an unfinished stream is kept. It is many, since a stall is what a policy should catch.
const stallTimeouts = 8

// streams keeps the newest chunk of each streamed request until its stream ends.
type streams struct {
	limits

	mu   sync.Mutex
	byID map[dedupe.Fingerprint]*stream
	// Both are oldest first. A stream stays for a while after it is counted, so that a straggler does not start it anew.
	pending, counted []*stream
}

type stream struct {
	*held
	id      dedupe.Fingerprint
	stage   source.Stage
	counted bool
}

// add returns any stream that has to be counted now, to make room. Even a
// usage chunk does not end a stream, since each of its choices sends one.
func (s *streams) add(id dedupe.Fingerprint, stage source.Stage, h *held) (due []*stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.byID[id]; known != nil {
		known.update(stage, h)
		return nil
	}
	if s.byID == nil {
		s.byID = map[dedupe.Fingerprint]*stream{}
	}
	s.byID[id] = &stream{held: h, id: id, stage: stage}
	s.pending = append(s.pending, s.byID[id])
	switch {
	case len(s.byID) <= s.maxPending:
	case len(s.counted) > 0:
		s.dropFirst(&s.counted)
	default:
		due = append(due, s.dropFirst(&s.pending))
	}
	return due
}

func (s *stream) update(stage source.Stage, h *held) {
	if s.counted {
		return
	}
	// Only one chunk of one choice has the finish reason.
	failed := s.request.Success == judge.Failed || h.request.Success == judge.Failed
	if h.request.End > s.request.End || (h.request.End == s.request.End && stage >= s.stage) {
		s.held, s.stage = h, stage
	}
	if failed {
		s.request.Success = judge.Failed
	}
}

func (s *streams) dropFirst(queue *[]*stream) *stream {
	first := (*queue)[0]
	(*queue)[0], *queue = nil, (*queue)[1:]
	delete(s.byID, first.id)
	return first
}

func (s *streams) settle(now time.Time, all bool) (due []*stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	expired := func(known *stream) bool { return now.Sub(known.since)/stallTimeouts >= s.timeout }
	s.pending = slices.DeleteFunc(s.pending, func(known *stream) bool {
		mayHaveEnded := known.stage != source.Midstream && now.Sub(known.since) >= s.quiet
		known.counted = all || mayHaveEnded || expired(known)
		if known.counted {
			due = append(due, known)
		}
		return known.counted
	})
	s.counted = slices.DeleteFunc(append(s.counted, due...), func(known *stream) bool {
		if expired(known) {
			delete(s.byID, known.id)
		}
		return expired(known)
	})
	return due
}

func (in *Intake) countStreams(due []*stream, now time.Time) {
	for _, s := range due {
		if in.seenBefore(s.id, now) {
			continue
		}
		if in.Finished != nil && s.route.policies != 0 {
			in.Finished(pcommon.NewMap(), s.route.group, []int64{s.request.End})
		}
		in.countServer(s.held, now)
	}
}
