package judge

import "github.com/otelcol-slo/otelcol-slo/internal/slo/policy"

// DropContradicted makes a server latency unknown if it is shorter than what the engine timed within it.
// Engines write 0 for a moment that they missed, and a wall clock can step back; either would pass any limit.
func (o *Observation) DropContradicted() {
	if o.Success == Failed { // It misses anyway, and an aborted request's phases are nonsense.
		return
	}
	p, contradicted := &o.Phases, Value{Reason: Contradicted}
	ttft, e2e, tpot := &o.Values[policy.ServerTTFT], &o.Values[policy.ServerE2E], &o.Values[policy.ServerTPOT]
	if ttft.isShorterThan(p.Queue.length() + p.Prefill.length() + p.QueueAndPrefill.length()) {
		*ttft = contradicted
	}
	withinE2E := p.Decode.length()
	if withinE2E == 0 {
		withinE2E = ttft.MS
	}
	if e2e.isShorterThan(withinE2E) {
		*e2e = contradicted
	}
	switch {
	case p.Decode == NoPhase && (*ttft == contradicted || *e2e == contradicted): // TPOT came from those two.
		if tpot.Known() {
			*tpot = contradicted
		}
	case p.Decode == 0 && ttft.Known() && tpot.isShorterThan(e2e.Since(*ttft).MS):
		*tpot, p.Decode = contradicted, NoPhase
	}
}

// isShorterThan allows for rounding, and for a value and its phases being timed on different clocks.
func (v Value) isShorterThan(ms float64) bool {
	const driftShare, roundingMS = 0.01, 1
	return v.MS < ms*(1-driftShare)-roundingMS && v.Known()
}

func (p Phase) length() float64 {
	if p < 0 {
		return 0
	}
	return float64(p)
}
