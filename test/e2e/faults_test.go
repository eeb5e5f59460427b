//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
)

const (
	// unbuffered makes the backend's refusals reach the pipeline.
	unbuffered = "exporters: {otlp_grpc: {sending_queue: {enabled: false}, retry_on_failure: {enabled: false}}}"
	ttftLimit  = "server.ttft: 500ms"
	dropTraces = "exporters: {nop: {}}\nservice: {pipelines: {traces: {exporters: [nop]}}}"
)

var temporalities = []string{"cumulative", "delta"}

func withTemporality(temporality string) string {
	return "processors: {slo: {temporality: " + temporality + "}}"
}

// pairs is a batch in which as many spans meet ttftLimit as miss it.
func pairs(count int) ptrace.Traces {
	return fixture.Spans(count, fixture.Attributes{fixture.TTFT: 0.1}, fixture.Attributes{fixture.TTFT: 0.9})
}

func ofEach(count int) figures {
	return figures{"slo.requests slo.outcome=met": float64(count), "slo.requests slo.outcome=missed": float64(count)}
}

func awaitLog(t *testing.T, s *collectortest.Stage, text string, times int) {
	t.Helper()
	require.True(t, loopback.Eventually(func() bool { return strings.Count(s.Collector.Log(), text) >= times }), s.Collector.Log())
}

func TestAnExporterThatRefusesEverySecondBatch(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t).Start(collectortest.Base, policyOf(ttftLimit), unbuffered)
	refuse, retries := false, 0
	s.RefuseTraces(func() bool { refuse = !refuse; return refuse })
	for range 20 {
		for batch := pairs(50); s.TrySend(batch) != nil; retries++ {
			require.Less(t, retries, 100)
		}
	}
	s.Stop()
	assert.Equal(t, 20, retries)
	assert.Len(t, s.Spans(), 2000)
	s.Await(ofEach(1000))
}

func TestAMetricsBackendThatIsDownAndComesBack(t *testing.T) {
	for _, temporality := range temporalities {
		t.Run(temporality, func(t *testing.T) {
			t.Parallel()
			s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick, policyOf(ttftLimit), unbuffered, withTemporality(temporality))
			s.Send(pairs(3))
			s.Await(ofEach(3))
			s.RefuseMetrics(true)
			s.Send(pairs(4))
			awaitLog(t, s, "refused a flush", 1)
			s.Send(pairs(5))
			s.RefuseMetrics(false)
			s.Await(ofEach(12))
			s.Stop()
			s.Await(ofEach(12))
		})
	}
}

func TestThirtyTwoSenders(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick, policyOf(ttftLimit), dropTraces, withTemporality("delta"))
	var senders sync.WaitGroup
	for sender := range 32 {
		senders.Go(func() {
			for range 20 {
				assert.NoError(t, s.TrySend(fixture.From(fixture.Attributes{fixture.Model: sender % 5}, pairs(100))))
			}
		})
	}
	senders.Wait()
	s.Stop()
	s.Await(ofEach(32 * 20 * 100))
}

const connectorBehindBatch = `
processors: {batch: {timeout: 1h, send_batch_size: 1000}}
connectors: {slo: {policies: [{name: p, criteria: {server.ttft: 500ms}}]}}
service:
  pipelines:
    traces: {receivers: [otlp], processors: [batch], exporters: [slo]}
    metrics: {receivers: [slo], exporters: [otlp_grpc]}
`

// The Collector stops its pipelines in a random order, so once would prove little.
func TestSIGTERMUnderLoadLosesNoAcknowledgedSpan(t *testing.T) {
	for name, configs := range map[string][]string{
		"processor": {collectortest.Base, policyOf(ttftLimit), dropTraces},
		"connector": {connectorBehindBatch},
	} {
		for round := range 20 {
			t.Run(fmt.Sprint(name, round), func(t *testing.T) {
				t.Parallel()
				s := collectortest.New(t).Start(configs[0], configs[1:]...)
				var acknowledged atomic.Int64
				var senders sync.WaitGroup
				for range 4 {
					senders.Go(func() {
						for s.TrySend(pairs(17)) == nil {
							acknowledged.Add(17)
						}
					})
				}
				require.True(t, loopback.Eventually(func() bool { return acknowledged.Load() > 1000 }))
				require.NoError(t, s.Collector.Signal(syscall.SIGTERM))
				s.Stop()
				senders.Wait()
				s.Await(ofEach(int(acknowledged.Load())))
			})
		}
	}
}

func TestTailSamplingKeepsEveryMissAndTheCounts(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t).Start(collectortest.Example(t, "tail-sampling.yaml"), "processors: {tail_sampling: {decision_wait: 1s}}")
	s.Send(fixture.Batches(t, "steady")...)
	kept := func(verdict string) (count int) {
		for _, span := range s.Spans() {
			if metricsink.Texts(span.Attributes())["slo.verdict"] == verdict {
				count++
			}
		}
		return count
	}
	loopback.Eventually(func() bool { return kept("criteria_missed") == 85 })
	s.Stop()
	assert.Equal(t, 85, kept("criteria_missed"))
	assert.InDelta(t, 21.6, kept("criteria_met"), 15)
	s.Await(figures{"slo.requests slo.outcome=met": 216, "slo.requests slo.outcome=missed": 85})
}

// The flush of a thousand groups is also far more than one gRPC message may hold.
func TestAHundredThousandModelNames(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t).Start(collectortest.Base, policyOf(ttftLimit), dropTraces)
	sendModelNames(s, 100_000)
	s.Stop()
	s.Await(ofEach(50_000))
	s.Await(figures{"slo.requests otel.metric.overflow=true": 99_000})
}

func sendModelNames(s *collectortest.Stage, count int) {
	for next := 0; next < count; {
		s.Send(fixture.Edit(pairs(250), func(span ptrace.Span) {
			span.Attributes().PutStr(fixture.Model, fmt.Sprint("model-", next))
			next++
		}))
	}
}
