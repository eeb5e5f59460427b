//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
)

func TestALimitThatFitsThePromptGivesOneAnswerLiveAndOffline(t *testing.T) {
	t.Parallel()
	const run = "testdata/captures/mixed"
	s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick,
		policyOf("server.ttft: {max: 100ms, per_input_token: 0.15ms}"), "processors: {slo: {dimensions: [slo.input_length]}}")
	collectortest.Sloctl(t, "replay", "--endpoint", s.GRPC, run)
	s.Await(figures{
		"slo.requests slo.outcome=met": 371, "slo.requests": 410, "slo.requests slo.input_length=2048-8191": 42,
		"slo.offered.attainment slo.window=5m slo.bound=lower": 371.0 / 410,
	})
	assert.Contains(t, collectortest.Sloctl(t, "eval", "--slo", "server.ttft:100+0.15/in", run), "371/410 offered")
}
