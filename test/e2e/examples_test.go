//go:build e2e

package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func validate(t *testing.T, config string) (string, error) {
	command := exec.Command(fixture.Path(t, "dist/otelcol-slo"), "validate", "--config", config)
	command.Dir = fixture.Path(t)
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestEveryExampleIsValid(t *testing.T) {
	t.Parallel()
	examples, err := filepath.Glob(fixture.Path(t, "examples", "*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		output, err := validate(t, example)
		assert.NoError(t, err, "%s: %s", example, output)
	}
}

func TestAMistakeStopsValidateAndStart(t *testing.T) {
	t.Parallel()
	for criteria, fix := range map[string]string{"server.ttft: 500": "write 500ms", "ttft: 500ms": "write server.ttft"} {
		for _, args := range [][]string{nil, {"validate"}} {
			command := collectortest.New(t).Command(collectortest.Base, policyOf(criteria))
			command.Args = append(command.Args, args...)
			output, err := command.CombinedOutput()
			require.Error(t, err)
			assert.Contains(t, string(output), `policies[0] ("p")`)
			assert.Contains(t, string(output), fix)
		}
	}
}

func TestVLLMExample(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t).Start(collectortest.Example(t, "vllm.yaml"))
	s.Send(fixture.Batches(t, "incident")...)
	s.Stop()
	s.Await(figures{"slo.requests gen_ai.request.model=sim-model-a": 328})
	assert.Len(t, s.Spans(), 328)
}

func TestVendorExample(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t).Start(collectortest.Example(t, "vendor.yaml"), "connectors: {slo: {flush_interval: 100ms}}")
	s.Send(fixture.Batches(t, "incident")...)
	s.Await(figures{"slo.target": 0.99})
	s.Stop()
	s.Await(figures{"slo.offered.requests slo.outcome=met slo.seen_by=engine": 328})
	assert.NotEmpty(t, s.Metrics.Live("slo.state"), "no stale marker ends it")
}
