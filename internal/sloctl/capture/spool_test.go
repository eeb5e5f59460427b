package capture_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
)

// megabyte is metrics that do not compress.
func megabyte(seed byte) pmetric.Metrics {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(noise)
	metrics := pmetric.NewMetrics()
	metrics.ResourceMetrics().AppendEmpty().Resource().Attributes().PutEmptyBytes("noise").FromRaw(noise)
	return metrics
}

func TestASpoolGivesBackWhatOutgrewItsMemory(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	var spool capture.Spool
	var kept []capture.Spooled
	for seed := range byte(20) {
		kept = append(kept, spool.Put(megabyte(seed)))
	}
	for seed, batch := range slices.Backward(kept) {
		got, err := batch.Load()
		require.NoError(t, err)
		want := megabyte(byte(seed)).ResourceMetrics().At(0).Resource().Attributes()
		assert.True(t, want.Equal(got.ResourceMetrics().At(0).Resource().Attributes()), seed)
	}
	spool.Close()
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestOnlyALongRunNeedsATemporaryFile(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	var spool capture.Spool
	defer spool.Close()
	first := spool.Put(megabyte(0))
	_, err := first.Load()
	require.NoError(t, err)
	for seed := range byte(9) {
		spool.Put(megabyte(seed))
	}
	_, err = first.Load()
	require.ErrorContains(t, err, "set TMPDIR")
}
