package capture_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

func TestEachScrapeIsUpAndNoneIsInvented(t *testing.T) {
	folder := t.TempDir()
	for seconds, count := range map[int]int{0: 10, 5: 20, 10: 30, 300: 1} { // A restart follows a gap.
		page := fmt.Appendf(nil, "vllm:request_success_total %d\nup 7\n", count)
		require.NoError(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(1790000000+seconds)), page, 0o600))
	}
	var scrapes []*capture.Scrape
	require.NoError(t, (&capture.Reader{Scrape: func(s *capture.Scrape) { scrapes = append(scrapes, s) }}).Read(folder))
	var up []float64
	for s, err := range capture.Snapshots(capture.Order(scrapes, time.Now(), time.Now(), nil)) {
		require.NoError(t, err)
		for metric := range walk.Metrics(s.Metrics) {
			if metric.Name() == "up" {
				up = append(up, metric.Gauge().DataPoints().At(0).DoubleValue())
			}
		}
	}
	assert.Equal(t, []float64{1, 1, 1, 1}, up)
}
