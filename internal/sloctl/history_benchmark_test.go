package sloctl

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
)

// BenchmarkEvalOfThreeAndThirtyDaysOfHistory has the server in its own process, so its time and memory are among the figures.
// The goals for thirty days are a minute, 300 MB, three incidents, 0.1 points, ten times the time and about the same memory.
func BenchmarkEvalOfThreeAndThirtyDaysOfHistory(b *testing.B) {
	for b.Loop() {
		var peak, seconds [2]float64
		for i, days := range []time.Duration{3, 30} {
			month := fakeprom.NewMonth(longAgo, days*24*time.Hour, 12)
			server := month.Serve()
			line := "eval --json --slo server.ttft:500 --target 0.99" + during(longAgo, longAgo.Add(month.Length)) + server.Start(b)
			var got result
			start := time.Now()
			peak[i] = peakMemory(func() { got = sloctl(b, "", line) })
			seconds[i] = time.Since(start).Seconds()
			require.Empty(b, got.stderr)
			figures := got.objects(b)[0]
			off := func(bound string) float64 { return math.Abs(figures[bound].(float64) - month.Attainment()) }
			b.ReportMetric(100*max(off("details/engine/offered_attainment_lower"), off("details/engine/offered_attainment_upper")), "points-off")
			b.ReportMetric(float64(server.Served.Load())/1e6, "million-samples")
		}
		b.ReportMetric(seconds[1], "month-s")
		b.ReportMetric(peak[1], "month-MB")
		b.ReportMetric(seconds[1]/seconds[0], "x-time")
		b.ReportMetric(peak[1]/peak[0], "x-memory")
	}
	b.ReportMetric(0, "ns/op")
}
