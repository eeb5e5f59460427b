package ledger

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// splitAcrossEngines divides a server's leavers among its engines, in whole numbers that add up.
// An engine's weight is its queue, and the requests that it began and neither finished nor still runs.
func splitAcrossEngines(left Leavers, engines []*Entry) {
	const tieBreak = 1e-3
	weights := make([]float64, len(engines))
	var remaining float64
	for i, e := range engines {
		running, waiting := e.Level(source.Running), e.Level(source.Waiting)
		unfinished := e.unfinished() - running
		weights[i] = e.Ledger.lastWaiting + waiting + max(0, unfinished) + tieBreak*(1+running+e.served())
		remaining += weights[i]
		left.Unfinished += unfinished
		e.Ledger.yieldToServer(running, waiting)
	}
	for i, e := range engines {
		share := weights[i] / remaining
		remaining -= weights[i]
		if i == len(engines)-1 {
			share = 1
		}
		e.Left = left.take(share)
		e.Left.Unfinished += e.Level(source.Running)
	}
}

// yieldToServer resets the balance of first tokens, since the server's counters have found this step's leavers.
func (e *Engine) yieldToServer(running, waiting float64) {
	e.lastRunning, e.lastWaiting = running, waiting
	e.firstTokens, e.reasons, e.unexplained = balance{}, reasons{withToken: running}, 0
}

// take removes a share of the counts, and returns it.
func (l *Leavers) take(share float64) Leavers {
	part := *l
	part.Count = math.Round(l.Count * share)
	part.Refused = math.Round(l.Refused * share)
	part.DrivenAway = map[int]float64{}
	for policy, count := range l.DrivenAway {
		part.DrivenAway[policy] = math.Round(count * part.Count / max(1, l.Count))
		l.DrivenAway[policy] -= part.DrivenAway[policy]
	}
	l.Count -= part.Count
	l.Refused -= part.Refused
	return part
}
