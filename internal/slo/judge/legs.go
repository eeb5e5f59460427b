package judge

import "github.com/otelcol-slo/otelcol-slo/internal/slo/policy"

// summedKeys are the latencies to which both a prefill and a decode engine add.
var summedKeys = [...]policy.Key{policy.ServerTTFT, policy.ServerQueue, policy.ServerE2E}

// AddPrefillLeg makes a whole request of its decode leg. TPOT and tokens stay the decode leg's.
func (o *Observation) AddPrefillLeg(prefill *Observation) {
	for _, key := range summedKeys {
		o.Values[key] = o.Values[key].plus(prefill.Values[key])
	}
	p, earlier := &o.Phases, &prefill.Phases
	p.Queue = p.Queue.plus(earlier.Queue)
	p.Prefill = p.Prefill.plus(earlier.Prefill)
	p.QueueAndPrefill = p.QueueAndPrefill.plus(earlier.QueueAndPrefill)
	p.Transfer = p.Transfer.plus(earlier.Transfer)
	if prefill.Success == Failed {
		o.Success = Failed
	}
}

// LackPrefillLeg marks a decode leg whose prefill leg never came. Its partial latencies can fail a limit, but never pass one.
func (o *Observation) LackPrefillLeg() {
	for _, key := range summedKeys {
		if o.Values[key].Known() {
			o.Values[key].Reason = NoPrefillLeg
		}
	}
}

func (v Value) plus(other Value) Value {
	switch {
	case !v.Known():
		return v
	case !other.Known():
		return other
	default:
		return Millis(v.MS + other.MS)
	}
}

func (p Phase) plus(other Phase) Phase {
	if p == NoPhase || other == NoPhase {
		return max(p, other)
	}
	return p + other
}
