package embedding_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	// Like the other two components, imported so that a change to it discards this test's cached result.
	_ "github.com/otelcol-slo/otelcol-slo/gglibreceiver"
)

const module = "github.com/otelcol-slo/otelcol-slo/"

func TestComponentsLinkNothingThatOnlySloctlOrTestsNeed(t *testing.T) {
	unwanted := []string{"go.opentelemetry.io/collector/confmap/provider/", module + "internal/sloctl/", module + "internal/testkit/"}
	for _, component := range []string{"sloprocessor", "sloconnector", "gglibreceiver"} {
		output, err := exec.Command("go", "list", "-deps", module+component).CombinedOutput()
		require.NoError(t, err, string(output))
		linked := strings.Fields(string(output))
		require.Contains(t, linked, module+component)
		for _, path := range linked {
			for _, prefix := range unwanted {
				assert.False(t, strings.HasPrefix(path+"/", prefix), "%s links %s", component, path)
			}
		}
	}
}
