//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

const storingComponent = `
extensions: {file_storage: {directory: %q, recreate: true}}
%ss: {%q: {storage: file_storage, policies: [{name: chat, criteria: {server.ttft: 500ms}}]}}
service: {extensions: [file_storage], pipelines: {%s}}
`

// The components work out their file's path from file_storage's private fields
// and its way of naming files. Here the real extension chooses the path.
func TestTheStateFileIsFoundWhereFileStorageKeepsIt(t *testing.T) {
	pipelines := map[string]string{
		"processor": "metrics: {receivers: [otlp], processors: [%q], exporters: [otlp_grpc]}",
		"connector": "traces: {receivers: [otlp], exporters: [%q]}, metrics: {receivers: [%[1]q], exporters: [otlp_grpc]}",
	}
	for kind, pipeline := range pipelines {
		for _, id := range []string{"slo", "slo/Eu-1.a_b/é"} {
			t.Run(kind+" "+id, func(t *testing.T) {
				t.Parallel()
				s, directory := collectortest.New(t), t.TempDir()
				config := fmt.Sprintf(storingComponent, directory, kind, id, fmt.Sprintf(pipeline, id))
				s.Start(config).Stop()
				files, err := os.ReadDir(directory)
				require.NoError(t, err)
				require.Len(t, files, 1)
				file := filepath.Join(directory, files[0].Name())
				// Only the two header pages are left, which crashes the extension despite recreate.
				require.NoError(t, os.Truncate(file, 2*int64(os.Getpagesize())))

				s.Start(config)
				assert.FileExists(t, file+".damaged", "databaseFile in internal/collector/state no longer matches file_storage")
			})
		}
	}
}

// One flipped bit makes a page claim gigabytes. The limit on memory keeps a failure from harming the machine.
func TestAStateFileWithOneFlippedBitIsSetAside(t *testing.T) {
	t.Parallel()
	s, directory := collectortest.New(t), t.TempDir()
	file := filepath.Join(directory, "processor_slo_")
	require.NoError(t, os.WriteFile(file, []byte(fixture.Read(t, "faults/state-bit-flip/processor_slo_.gz")), 0o600))
	config := fmt.Sprintf(storingComponent, directory, "processor", "slo", "metrics: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}")
	args := append([]string{"-c", `ulimit -v 4000000 && exec "$@"`, "sh"}, s.Command(config).Args...)
	collector, err := loopback.Start(exec.Command("sh", args...), loopback.Ready)
	require.NoError(t, err)
	require.NoError(t, collector.Stop())
	assert.FileExists(t, file+".damaged")
	assert.Contains(t, collector.Log(), "damaged")
}
