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

func TestTheDemoLinksNotEvenOTTLsTestHelpers(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", "../../cmd/demo").CombinedOutput()
	require.NoError(t, err, string(output))
	assert.NotContains(t, strings.Fields(string(output)), "testing")
}

func TestNoCommandLinksATestLibrary(t *testing.T) {
	const listImports = `{{range .Imports}}{{$.ImportPath}} imports {{.}}{{"\n"}}{{end}}`
	output, err := exec.Command("go", "list", "-deps", "-f", listImports, "../../cmd/...").CombinedOutput()
	require.NoError(t, err, string(output))
	require.Contains(t, string(output), module+"cmd/demo imports")
	for line := range strings.Lines(string(output)) {
		// OTTL needs this library, which has test helpers in an ordinary file.
		if line != "github.com/hashicorp/golang-lru imports testing\n" {
			assert.NotRegexp(t, ` imports (testing|github.com/stretchr/testify|pgregory.net/rapid)\b`, line)
		}
	}
}
