package source

import "github.com/open-telemetry/opentelemetry-collector-contrib/pkg/sampling"

// weigher finds sampling weights. It remembers the last trace state, since
// the spans of a batch mostly share one.
type weigher struct {
	traceState string
	weight     float64
}

func (w *weigher) of(traceState string) float64 {
	if traceState == "" {
		return 1
	}
	if traceState != w.traceState {
		w.traceState, w.weight = traceState, parseWeight(traceState)
	}
	return w.weight
}

// parseWeight gives 1 where there is no valid threshold: the span itself is certain.
func parseWeight(traceState string) float64 {
	state, err := sampling.NewW3CTraceState(traceState)
	if err != nil {
		return 1
	}
	return max(1, state.OTelValue().AdjustedCount())
}
