package judge

import "github.com/otelcol-slo/otelcol-slo/internal/slo/policy"

// blameOrder puts the narrowest criterion first. Of two that time the same
// stretch, the client's comes first, since only it can show the network.
var blameOrder = [...]policy.Key{
	policy.ServerQueue,
	policy.ClientTTFT, policy.ClientTTFTFromIntended, policy.ServerTTFT,
	policy.ClientTPOT, policy.ServerTPOT,
	policy.ClientE2E, policy.ClientE2EFromIntended, policy.ServerE2E,
}

// blame is the time of a missed criterion, by cause.
type blame [NumCauses]float64

func causeOfMiss(failed policy.KeySet, o *Observation) Cause {
	for _, key := range blameOrder {
		if failed.Has(key) {
			var b blame
			b.addCriterion(key, o)
			return b.largest()
		}
	}
	return Unattributed
}

func (b *blame) addCriterion(key policy.Key, o *Observation) {
	ttft, e2e := o.Values[policy.ServerTTFT], o.Values[policy.ServerE2E]
	// client and server are the same period at each boundary. The criterion failed, so it has a value.
	client, server := Value{MS: o.Values[key].MS}, e2e
	switch key {
	case policy.ServerQueue:
		b[CauseQueue] = o.Values[key].MS
	case policy.ServerTTFT, policy.ClientTTFT, policy.ClientTTFTFromIntended:
		server = ttft
		b.addBeforeFirstToken(&o.Phases, ttft)
	case policy.ServerTPOT, policy.ClientTPOT:
		client, server = o.Values[policy.ClientE2E].Since(o.Values[policy.ClientTTFT]), e2e.Since(ttft)
		b.addAfterFirstToken(&o.Phases, server)
	default:
		b.addBeforeFirstToken(&o.Phases, ttft)
		b.addAfterFirstToken(&o.Phases, e2e.Since(ttft))
		b[Unattributed] += max(0, e2e.MS-b.total())
	}
	if !key.IsClient() {
		return
	}
	if server.Known() {
		b[CauseNetwork] = client.Since(server).MS
	} else {
		b[Unattributed] += max(0, client.MS-b.total())
	}
}

func (b *blame) addBeforeFirstToken(p *Phases, ttft Value) {
	timed := b.add(CauseQueue, p.Queue) + b.add(CausePrefill, p.Prefill) +
		b.add(CauseTransfer, p.Transfer) + b.add(Unattributed, p.QueueAndPrefill)
	// The rest is the frontend's only if neither queue nor prefill can hide in it.
	rest := Unattributed
	if p.QueueAndPrefill != NoPhase || (p.Queue != NoPhase && p.Prefill != NoPhase) {
		rest = CauseFrontend
	}
	b[rest] += max(0, ttft.MS-timed)
}

func (b *blame) addAfterFirstToken(p *Phases, stretch Value) {
	transfer := b.add(CauseTransfer, p.LateTransfer)
	switch {
	case p.Decode != NoPhase:
		b.add(CauseDecode, p.Decode)
	case *p == NoPhases:
		b[Unattributed] += stretch.MS
	default:
		b[CauseDecode] += max(0, stretch.MS-transfer)
	}
}

func (b *blame) add(cause Cause, phase Phase) float64 {
	ms := max(0, float64(phase))
	b[cause] += ms
	return ms
}

func (b *blame) total() (ms float64) {
	for _, part := range b {
		ms += part
	}
	return ms
}

func (b *blame) largest() Cause {
	largest := Unattributed
	for cause := range NumCauses {
		if b[cause] > b[largest] {
			largest = cause
		}
	}
	return largest
}
