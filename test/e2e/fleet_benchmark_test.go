//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/status"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

var (
	fleetTime       = flag.Duration("fleet-time", 45*time.Second, "how long the fleet benchmark measures, after its warm-up")
	fleetUnfiltered = flag.Bool("fleet-unfiltered", false, "keep the series that are not read, in the fleet benchmark")
)

const (
	fleetEngines        = 1000
	fleetSpansPerSecond = 20_000
	fleetModel          = "sim-model-a"
	scrapeInterval      = 15 * time.Second
	// exportInterval is that of OpenTelemetry's SDKs.
	exportInterval = 5 * time.Second
	spansPerExport = fleetSpansPerSecond / fleetEngines * int(exportInterval/time.Second)
	// fleetWarmUp covers the receiver's wait for discovery, and each engine's first scrape.
	fleetWarmUp = 25 * time.Second
)

// fleetConfig is the Helm chart's, with fixed targets and no backend.
const fleetConfig = `
extensions: {file_storage: {directory: %q, fsync: true}}
receivers:
  otlp: {protocols: {grpc: {read_buffer_size: 32768}}}
  prometheus:
    config:
      scrape_configs:
        - job_name: engines
          scrape_interval: %s
          enable_compression: false
          static_configs: [%s]
          metric_relabel_configs: [{source_labels: [__name__], action: keep, regex: '%s'}]
processors:
  memory_limiter: {check_interval: 1s, limit_mib: 800}
  slo:
    storage: file_storage
    zero_hold: 1m
    expect_engines: true
    status: {endpoint: %q}
    policies: [` + fixture.BenchPolicy + `]
exporters: {nop: {}, prometheus: {endpoint: %q, enable_open_metrics: true}}
service:
  extensions: [file_storage]
  pipelines:
    traces: {receivers: [otlp], processors: [memory_limiter, slo], exporters: [nop]}
    metrics/engines: {receivers: [prometheus], processors: [slo], exporters: [nop]}
    metrics: {receivers: [otlp], processors: [slo], exporters: [prometheus]}
`

var countLine = regexp.MustCompile(`(?m)^(\S+_(?:total|bucket|count|sum)(?:\{.*\})?) (\S+)$`)

// growingPages are the pages of an engine that serves a whole recorded run between each two scrapes.
func growingPages(b *testing.B, count int) (pages [][]byte) {
	recorded := fixture.Pages(b, "fleet-slow-replica/pod-a")
	for runs := 1; runs <= count; runs++ {
		text := countLine.ReplaceAllStringFunc(recorded[len(recorded)-1], func(line string) string {
			parts := countLine.FindStringSubmatch(line)
			value, err := strconv.ParseFloat(parts[2], 64)
			require.NoError(b, err)
			return fmt.Sprint(parts[1], " ", value*float64(runs))
		})
		pages = append(pages, []byte(text))
	}
	return pages
}

// busyFleet is engines that each have a port and a connection for spans of their own.
type busyFleet struct {
	addresses      []string
	scrapes, spans atomic.Int64
}

func newBusyFleet(b *testing.B) *busyFleet {
	f := &busyFleet{}
	pages := growingPages(b, int((fleetWarmUp+*fleetTime)/scrapeInterval)+5)
	for range fleetEngines {
		var served atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain; version=0.0.4")
			if _, err := w.Write(pages[min(int(served.Add(1)), len(pages))-1]); err == nil {
				f.scrapes.Add(1)
			}
		}))
		b.Cleanup(server.Close)
		f.addresses = append(f.addresses, server.Listener.Addr().String())
	}
	return f
}

func (f *busyFleet) targets() string {
	var groups []string
	for _, address := range f.addresses {
		groups = append(groups, fmt.Sprintf("{targets: [%q]}", address))
	}
	return strings.Join(groups, ", ")
}

// export sends one engine's spans until the context ends.
func (f *busyFleet) export(ctx context.Context, b *testing.B, endpoint string, engine int, workload fixture.Workload) {
	conn, err := grpc.NewClient(endpoint, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if !assert.NoError(b, err) {
		return
	}
	defer conn.Close()
	resource := fixture.Attributes{"service.instance.id": f.addresses[engine], "gen_ai.request.model": fleetModel}
	for next := time.Now().Add(exportInterval * time.Duration(engine) / fleetEngines); ; next = next.Add(exportInterval) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(next)):
		}
		request := ptraceotlp.NewExportRequestFromTraces(fixture.From(resource, workload.Next()))
		if _, err := ptraceotlp.NewGRPCClient(conn).Export(context.WithoutCancel(ctx), request); !assert.NoError(b, err) {
			return
		}
		f.spans.Add(int64(spansPerExport))
	}
}

// usage is the running totals of a fleet and its Collector.
type usage struct {
	at             time.Time
	cpu            time.Duration
	scrapes, spans int64
}

func (f *busyFleet) usage(b *testing.B, s *collectortest.Stage) usage {
	cpu, err := s.Collector.CPUSoFar()
	require.NoError(b, err)
	return usage{time.Now(), cpu, f.scrapes.Load(), f.spans.Load()}
}

func oneExport(traces ptrace.Traces) {
	seen := 0
	traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().RemoveIf(func(ptrace.Span) bool {
		seen++
		return seen > spansPerExport
	})
}

func fetch(b *testing.B, url string) []byte {
	response, err := http.Get(url)
	require.NoError(b, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(b, err)
	return body
}

var sampleLine = regexp.MustCompile(`(?m)^[^#\n]`)

// Prometheus and a person with the status page open each read the Collector at every scrape interval.
func BenchmarkAThousandEngines(b *testing.B) {
	workload, keep := fixture.NewWorkload(b, "steady", oneExport), source.NewCatalog(source.Options{}).ScrapePattern()
	if *fleetUnfiltered {
		keep = ".*"
	}
	for b.Loop() {
		fleet, s := newBusyFleet(b), collectortest.New(b)
		page, exporter := collectortest.Address(b), collectortest.Address(b)
		s.Env = []string{"GOGC=50"}
		s.Start(fmt.Sprintf(fleetConfig, b.TempDir(), scrapeInterval, fleet.targets(), keep, page, exporter))
		ctx, stop := context.WithCancel(b.Context())
		defer stop()
		var senders sync.WaitGroup
		for engine := range fleetEngines {
			senders.Go(func() { fleet.export(ctx, b, s.GRPC, engine, workload) })
		}
		time.Sleep(fleetWarmUp)
		first, series := fleet.usage(b, s), 0
		for time.Since(first.at) < *fleetTime {
			time.Sleep(scrapeInterval)
			series = len(sampleLine.FindAll(fetch(b, "http://"+exporter+"/metrics"), -1))
			fetch(b, "http://"+page)
		}
		last := fleet.usage(b, s)
		stop()
		senders.Wait()
		time.Sleep(3 * time.Second) // The status page reuses an answer for two seconds.

		var report status.Report
		require.NoError(b, json.Unmarshal(fetch(b, "http://"+page+status.Path), &report))
		require.Equal(b, fleet.spans.Load(), report.Received.Judged)
		require.Equal(b, float64(fleetEngines), report.Policies[0].Engines.Serving, report.Reason)

		seconds := last.at.Sub(first.at).Seconds()
		b.ReportMetric((last.cpu-first.cpu).Seconds()/seconds, "cores")
		b.ReportMetric(peakMB(b, s), "MB")
		b.ReportMetric(float64(series), "series")
		b.ReportMetric(float64(last.spans-first.spans)/seconds, "spans/s")
		b.ReportMetric(float64(last.scrapes-first.scrapes)/seconds, "scrapes/s")
		s.Stop()
	}
	b.ReportMetric(0, "ns/op")
}
