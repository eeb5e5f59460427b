//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

func TestStatusExampleNeedsOnlyAnEngine(t *testing.T) {
	for run, state := range map[string]string{"steady": "ok", "timeouts": "failing"} {
		t.Run(run, func(t *testing.T) {
			t.Parallel()
			engine, address := collectortest.NewEngine(t, fixture.Pages(t, run)), collectortest.Address(t)
			command := exec.Command(fixture.Path(t, "dist/otelcol-slo"), "--config", fixture.Path(t, "examples/status.yaml"), "--config", "yaml:"+collectortest.Quick)
			command.Env = append(os.Environ(), "SCRAPE_INTERVAL=200ms", "ENGINE_ADDRESS="+engine.Address, "STATUS_ADDRESS="+address)
			collector, err := loopback.Start(command, loopback.Ready)
			require.NoError(t, err)
			t.Cleanup(collector.Kill)
			require.True(t, loopback.Eventually(engine.Done))

			status := collectortest.AwaitState(t, address, state)
			require.Len(t, status.Policies, 1)
			assert.Equal(t, "chat", status.Policies[0].Name)
			assert.Contains(t, status.Policies[0].Reason, "%")
			assert.NoError(t, collector.Stop())
		})
	}
}
