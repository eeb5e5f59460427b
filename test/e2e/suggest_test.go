//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestWhatSuggestPrintsIsValidAndPassesTheGate(t *testing.T) {
	t.Parallel()
	var store fakeprom.Store
	period := fakeprom.Period(store.AddRecording(t, "gpu-noisy-neighbour"))
	var spans string
	for i := range 200 {
		spans += fmt.Sprintf(`{"name":"llm_request","attributes":{"gen_ai.request.model":%q,"gen_ai.latency.time_to_first_token":0.1}}`+"\n",
			[]string{"1.10", `${oops:x} "$": [#`}[i%2])
	}
	for name, input := range map[string][]string{
		"spans":   {"testdata/captures/fleet-slow-replica"},
		"scrapes": {"testdata/captures/new-kv-pressure/scrapes"},
		"server":  append(period, fakeprom.Serve(store.Matrix()).Start(t)),
		"names":   {fixture.Write(t, "spans.jsonl", spans)},
	} {
		t.Run(name, func(t *testing.T) {
			config := fixture.Write(t, "slo.yaml", collectortest.Sloctl(t, append([]string{"suggest"}, input...)...))
			output, err := validate(t, config)
			assert.NoError(t, err, output)
			assert.Regexp(t, `^(The target was met|(Both|All \d+) \w+ met the target)`, collectortest.Sloctl(t, append([]string{"eval", "--gate", "--config", config}, input...)...))
		})
	}
}
