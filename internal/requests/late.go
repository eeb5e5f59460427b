package requests

import (
	"bytes"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/requests/dedupe"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// limits bound the wait for more evidence.
type limits struct {
	// timeout is the wait for something that must come, and quiet the shorter wait for something that may not exist.
	timeout, quiet time.Duration
	maxPending     int
}

// held is a copy of a request whose count waits for more evidence. Its span or record has already been passed on.
type held struct {
	request source.Request
	route   route
	since   time.Time
}

const maxHeldIDBytes = 256

func hold(request *source.Request, r route, now time.Time) *held {
	h := &held{*request, route{r.policies, bytes.Clone(r.group)}, now}
	if len(h.request.ID) > maxHeldIDBytes {
		h.request.ID, h.request.JoinID = "", ""
	}
	return h
}

// Settle counts the requests that have waited long enough, or all of them.
func (in *Intake) Settle(now time.Time, all bool) {
	for _, other := range in.others {
		other.Settle(now, all)
	}
	in.unjoined.NextRound()
	in.countLegs(in.legs.Settle(now, all), now)
	in.countStreams(in.streams.settle(now, all), now)
	in.countCalls(in.calls.Settle(now, all), now)
	in.countHeld(in.waiting.settle(now, all), now)
}

// countServer counts an engine's request that was put together from several items, and offers it to its client's.
func (in *Intake) countServer(h *held, now time.Time) {
	if in.joined != 0 {
		in.countHeld(in.waiting.addServer(&h.request, now), now)
	}
	in.countHeld([]*held{h}, now)
}

// seenBefore de-duplicates one item.
func (in *Intake) seenBefore(item dedupe.Fingerprint, now time.Time) bool {
	var repeated [1]bool
	if in.Seen != nil {
		in.Seen.Check([]dedupe.Fingerprint{item}, repeated[:], now)
	}
	return repeated[0]
}

func (in *Intake) countHeld(requests []*held, now time.Time) {
	var judged []tally.Judged
	for _, h := range requests {
		for i := range h.route.policies.All() {
			j := judge.Request(in.policies[i].Policy, &h.request.Observation)
			judged = append(judged, tally.Judged{Policy: i, Group: h.route.group, Request: &h.request, Judgement: j})
		}
	}
	if len(judged) > 0 {
		in.Sink(judged, now)
	}
}
