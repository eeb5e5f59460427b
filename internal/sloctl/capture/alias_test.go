package capture_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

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
	var scrapes []*capture.Scrape
	require.NoError(t, (&capture.Reader{Scrape: func(s *capture.Scrape) { scrapes = append(scrapes, s) }}).Read(before, filepath.Join(alias, "after")))
	ordered := capture.Order(scrapes, time.Now(), time.Now(), func(warning string) { t.Error(warning) })
	require.Len(t, ordered, 2)
	assert.Equal(t, ordered[0].Server, ordered[1].Server)
}
