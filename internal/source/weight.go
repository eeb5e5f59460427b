package source

import (
	"strings"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/sampling"
)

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

// maxWeight is beyond any real sampler. A trace state comes from the caller, and
// one weight of 2^56 would leave a counter too large for any later request to move.
const maxWeight = 1 << 24

// parseWeight gives 1 where there is no credible threshold: the span itself is certain.
// It reads only OpenTelemetry's member, so that another vendor's mistake costs nothing.
func parseWeight(traceState string) float64 {
	for member := range strings.SplitSeq(traceState, ",") {
		if value, found := strings.CutPrefix(strings.TrimSpace(member), "ot="); found {
			if state, err := sampling.NewOpenTelemetryTraceState(value); err == nil && state.AdjustedCount() <= maxWeight {
				return max(1, state.AdjustedCount())
			}
		}
	}
	return 1
}
