package capture_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

func TestOnlyAGapBeforeARestartIsDown(t *testing.T) {
	for name, c := range map[string]struct {
		// The last scrape follows three that are five seconds apart, and end with a count of 30.
		seconds, count int
		up             string
	}{
		"a gap and a restart":       {30, 1, "1110001"},
		"a gap alone":               {30, 40, "1111"},
		"a restart alone":           {15, 1, "1111"},
		"one scrape is missing":     {20, 1, "1111"},
		"a year, in bounded number": {365 * 86400, 1, "111" + strings.Repeat("0", 1000) + "1"},
	} {
		folder := t.TempDir()
		for seconds, count := range map[int]int{0: 10, 5: 20, 10: 30, c.seconds: c.count} {
			page := fmt.Appendf(nil, "vllm:request_success_total %d\nup 7\n", count)
			require.NoError(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(1790000000+seconds)), page, 0o600))
		}
		var scrapes []*capture.Scrape
		require.NoError(t, (&capture.Reader{Scrape: func(s *capture.Scrape) { scrapes = append(scrapes, s) }}).Read(folder))
		var up, warnings string
		for s, err := range capture.Snapshots(capture.Order(scrapes, time.Now(), time.Now(), func(message string) { warnings += message })) {
			require.NoError(t, err)
			for metric := range walk.Metrics(s.Metrics) {
				if metric.Name() == "up" {
					up += fmt.Sprint(metric.Gauge().DataPoints().At(0).DoubleValue())
				}
			}
		}
		assert.Equal(t, c.up, up, name)
		assert.Equal(t, strings.Contains(c.up, "0"), strings.Contains(warnings, "taken to have been down"), name)
	}
}
