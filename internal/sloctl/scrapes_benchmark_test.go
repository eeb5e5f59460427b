package sloctl

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// peakMemory is the most that the process held of the system's memory while run ran.
func peakMemory(run func()) (megabytes float64) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	debug.FreeOSMemory()
	done := make(chan struct{})
	go func() {
		defer close(done)
		run()
	}()
	for tick := time.Tick(10 * time.Millisecond); ; {
		metrics.Read(samples)
		megabytes = max(megabytes, float64(samples[0].Value.Uint64()-samples[1].Value.Uint64())/1e6)
		select {
		case <-done:
			return megabytes
		case <-tick:
		}
	}
}

// BenchmarkEvalOfADayAndAWeekOfScrapes reads one vLLM's page every 15 s. The goal for the week is 200 MB.
func BenchmarkEvalOfADayAndAWeekOfScrapes(b *testing.B) {
	const scrapesADay = 24 * 60 * 4
	pages := fixture.Pages(b, "steady")
	page := []byte(pages[len(pages)-1])
	var folders []string
	for _, days := range []int{1, 7} {
		folder := b.TempDir()
		for i := range days * scrapesADay {
			require.NoError(b, os.WriteFile(filepath.Join(folder, fmt.Sprint(1790000000+15*i, ".prom")), page, 0o600))
		}
		folders = append(folders, folder)
	}
	for b.Loop() {
		var peak [2]float64
		var took time.Duration
		for i, folder := range folders {
			var got result
			start := time.Now()
			peak[i] = peakMemory(func() { got = sloctl(b, "", "eval --slo server.ttft:500 "+folder) })
			took = time.Since(start)
			require.Zero(b, got.code)
		}
		b.ReportMetric(peak[1], "week-MB")
		b.ReportMetric(peak[1]/peak[0], "x-memory")
		b.ReportMetric(float64(took)/(7*scrapesADay), "ns/scrape")
	}
	b.ReportMetric(0, "ns/op")
}
