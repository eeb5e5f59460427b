package sloprocessor

import (
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/status"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// BenchmarkPolledStatus gives the span throughput of one sender while 1,000 groups are polled ten times a second,
// as a ratio to that with no polling. Each turn is as long as an answer is reused, so that it pays for one new answer.
func BenchmarkPolledStatus(b *testing.B) {
	const turn = 2 * time.Second
	for name, path := range map[string]string{"page": "/", "json": status.Path} {
		b.Run(name, func(b *testing.B) {
			address, next := collectortest.Address(b), 0
			consume := startBench(b, fmt.Sprintf("%s\nlateness: 0s\nstatus: {endpoint: %q}", benchConfig, address))
			batches := workloads(b, 2, func(span ptrace.Span) {
				span.Attributes().PutStr(fixture.Model, fmt.Sprintf("model-%03d", next%1000))
				next++
			})
			var polling, done atomic.Bool
			var polls atomic.Int64
			var poller sync.WaitGroup
			poller.Go(func() {
				for tick := time.Tick(100 * time.Millisecond); !done.Load(); <-tick {
					if polling.Load() && assert.NoError(b, read("http://"+address+path)) {
						polls.Add(1)
					}
				}
			})
			var sent [2]float64
			for b.Loop() {
				for _, side := range []int{0, 1, 1, 0} {
					polling.Store(side == 1)
					for i, start := 0, time.Now(); time.Since(start) < turn; i++ {
						consume(batches[i%2].Next())
						sent[side]++
					}
				}
			}
			done.Store(true)
			poller.Wait()
			http.DefaultClient.CloseIdleConnections()
			require.Positive(b, polls.Load())
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(polls.Load())/(2*turn.Seconds()*float64(b.N)), "polls/s")
			b.ReportMetric(sent[1]/sent[0], "x-throughput")
		})
	}
}

func read(url string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
