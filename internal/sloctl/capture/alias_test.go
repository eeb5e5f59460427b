package capture_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestScrapesNamedThroughALinkToTheirFolderAreOneServers(t *testing.T) {
	before := fixture.Write(t, "before", "vllm:request_success_total 1\n")
	alias := filepath.Join(t.TempDir(), "alias")
	require.NoError(t, os.Symlink(filepath.Dir(before), alias))
	require.NoError(t, os.WriteFile(filepath.Join(alias, "after"), []byte("vllm:request_success_total 2\n"), 0o600))
	targets := map[string]int{}
	require.NoError(t, (&capture.Reader{Scrape: func(s *capture.Scrape) { targets[s.Target]++ }}).Read(before, filepath.Join(alias, "after")))
	assert.Equal(t, []int{2}, slices.Collect(maps.Values(targets)))
}
