//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

const (
	benchPolicy = "processors: {slo: {policies: [" + fixture.BenchPolicy + "]}}"
	noProcessor = "service: {pipelines: {traces: {receivers: [otlp], exporters: [nop]}}}"
)

// withFixedHeap makes Go collect garbage only at one limit. By default it collects less often
// in a larger heap, so the de-duplication table would seem to save CPU.
func withFixedHeap(b *testing.B) *collectortest.Stage {
	s := collectortest.New(b)
	s.Env = []string{"GOGC=off", "GOMEMLIMIT=256MiB"}
	return s
}

// Each Collector takes spans over gRPC and drops them. They take turns, so that all meet the same noise.
func BenchmarkCollectorCPU(b *testing.B) {
	const batches = 2000
	workload := fixture.NewWorkload(b, "steady", nil)
	var cpu [2]time.Duration
	for b.Loop() {
		stages := []*collectortest.Stage{
			withFixedHeap(b).Start(collectortest.Base, benchPolicy, dropTraces),
			withFixedHeap(b).Start(noProcessor, dropTraces),
		}
		for range batches {
			batch := workload.Next()
			for _, s := range stages {
				s.Send(batch)
			}
		}
		for i, s := range stages {
			s.Stop()
			cpu[i] += s.Collector.CPU()
		}
		stages[0].Await(figures{"slo.requests": batches * fixture.BatchSpans})
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(cpu[0])/float64(b.N*batches*fixture.BatchSpans), "ns/span")
	b.ReportMetric(float64(cpu[0])/float64(cpu[1]), "x-no-processor")
}

func peakMB(b *testing.B, s *collectortest.Stage) float64 {
	peak, err := s.Collector.PeakMB()
	require.NoError(b, err)
	return peak
}

func BenchmarkMemoryWithAHundredThousandModelNames(b *testing.B) {
	for b.Loop() {
		s := collectortest.New(b).Start(collectortest.Base, benchPolicy, dropTraces, "processors: {slo: {flush_interval: 3s, lateness: 0s}}")
		sendModelNames(s, 100_000)
		require.True(b, loopback.Eventually(func() bool {
			series := s.Metrics.Find("slo.attainment otel.metric.overflow=true")
			return len(series) > 0 && len(series[0].Points) > 4
		}))
		s.Await(figures{"slo.requests": 100_000})
		b.ReportMetric(peakMB(b, s), "MB")
		s.Stop()
	}
	b.ReportMetric(0, "ns/op")
}

func BenchmarkMemoryFromOneToTenMillionSpans(b *testing.B) {
	const million = 1_000_000 / fixture.BatchSpans
	workload := fixture.NewWorkload(b, "steady", nil)
	for b.Loop() {
		s := collectortest.New(b).Start(collectortest.Base, benchPolicy, dropTraces)
		var atOneMillion float64
		for batch := 1; batch <= 10*million; batch++ {
			if s.Send(workload.Next()); batch == million {
				atOneMillion = peakMB(b, s)
			}
		}
		b.ReportMetric(peakMB(b, s), "MB")
		b.ReportMetric(peakMB(b, s)/atOneMillion, "x-at-1M")
		s.Stop()
		s.Await(figures{"slo.requests": 10 * million * fixture.BatchSpans})
	}
	b.ReportMetric(0, "ns/op")
}
