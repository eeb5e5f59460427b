package ledger

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// splitAcrossEngines divides a server's leavers by the engines' queues, and by the first tokens that they did not finish.
func splitAcrossEngines(left Leavers, engines []*Entry) {
	const tieBreak = 1e-3
	weights := make([]float64, len(engines))
	var sum float64
	for i, e := range engines {
		own := e.Ledger
		running, waiting := e.Level(source.Running), e.Level(source.Waiting)
		unfinished := e.unfinished() - running
		weights[i] = own.lastWaiting + waiting + max(0, unfinished) + tieBreak*(1+running+e.served())
		sum += weights[i]
		left.Unfinished += unfinished
		own.lastRunning, own.lastWaiting = running, waiting
		own.firstTokens, own.reasons, own.unexplained = balance{}, reasons{withToken: running}, 0
	}
	for i, e := range engines {
		share := weights[i] / sum
		if sum -= weights[i]; i == len(engines)-1 {
			share = 1
		}
		own := left
		own.Count, own.Refused, own.DrivenAway = math.Round(left.Count*share), math.Round(left.Refused*share), map[int]float64{}
		own.Unfinished += e.Level(source.Running)
		for p, count := range left.DrivenAway {
			own.DrivenAway[p] = math.Round(count * own.Count / max(1, left.Count))
			left.DrivenAway[p] -= own.DrivenAway[p]
		}
		left.Count -= own.Count
		left.Refused -= own.Refused
		e.Left = own
	}
}
