package engines

import (
	"fmt"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// costOfScrape reads and counts a recorded scrape from each engine in turn, and returns the mean time for one.
func costOfScrape(c *counter, scrape pmetric.Metrics, engines int) float64 {
	const scrapes = 5000
	var spent time.Duration
	first := time.Now()
	for i := range scrapes {
		now := first.Add(time.Duration(i/engines) * 15 * time.Second)
		if i%engines == 0 {
			walk.Points(scrape, func(p walk.Point) { p.SetTimestamp(pcommon.NewTimestampFromTime(now)) })
		}
		scrape.ResourceMetrics().At(0).Resource().Attributes().PutStr("service.instance.id", fmt.Sprint(i%engines))
		start := time.Now()
		if c.Read(scrape, now); (i+1)%engines == 0 {
			c.Settle(now, 0)
		}
		spent += time.Since(start)
	}
	return float64(spent) / scrapes
}

func BenchmarkEngines(b *testing.B) {
	page := fixture.Read(b, "captures/incident/metrics-after.prom.gz")
	ours, others := fixture.Scrape(b, page, time.Now()), fixture.Scrape(b, page, time.Now())
	for metric := range walk.Metrics(others) {
		metric.SetName("other" + metric.Name())
	}
	var ten, hundred, thousand, foreign float64
	for b.Loop() {
		ten += costOfScrape(newCounter(b, "server.ttft: 100ms, server.e2e: 5s"), ours, 10)
		hundred += costOfScrape(newCounter(b, "server.ttft: 100ms, server.e2e: 5s"), ours, 100)
		thousand += costOfScrape(newCounter(b, "server.ttft: 100ms, server.e2e: 5s"), ours, 1000)
		foreign += costOfScrape(newCounter(b, "server.ttft: 100ms"), others, 1000)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ten/float64(b.N), "ns/scrape-of-10")
	b.ReportMetric(hundred/ten, "x-of-100")
	b.ReportMetric(thousand/ten, "x-of-1000")
	b.ReportMetric(foreign/float64(b.N*others.MetricCount()), "ns/other-metric")
}
