package fleetsim

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestTheGPUSlowsWithLoadAsItsRecordingDoes(t *testing.T) {
	type logged struct {
		Sent   float64 `json:"sent_unix"`
		TTFT   float64 `json:"ttft"`
		E2E    float64 `json:"e2e"`
		Tokens float64 `json:"output_tokens"`
	}
	// One phase is too few requests to compare, so three make a quarter of the day.
	const phase, quarter, seeds = 30 * time.Second, 90 * time.Second, 4
	var recorded, simulated [4][]float64
	s := GPU()
	for i := range s.Load {
		s.Load[i].Rate = 0
	}
	log := fixture.Lines[logged](t, "captures", "gpu-day", "requests.jsonl.gz")
	for _, r := range log {
		at := time.Duration((r.Sent - log[0].Sent) * float64(time.Second))
		s.Load[at/phase].Rate += 1 / phase.Seconds()
		recorded[at/quarter] = append(recorded[at/quarter], (r.E2E-r.TTFT)/(r.Tokens-1))
	}
	for s.Seed = range seeds {
		Stream(s, func(Event) {}, func(r *Request) {
			simulated[r.Arrival/quarter] = append(simulated[r.Arrival/quarter], perOutputToken(r.End-r.FirstToken, r.OutputTokens).Seconds())
		})
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	for i := range recorded {
		t.Logf("median TPOT %.4f s, recorded %.4f s", median(simulated[i]), median(recorded[i]))
		assert.InEpsilon(t, median(recorded[i]), median(simulated[i]), 0.1, "quarter %d", i+1)
	}
}
