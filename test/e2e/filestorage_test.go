//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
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
