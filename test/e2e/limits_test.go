//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"google.golang.org/grpc"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
)

// slowBackend takes 1.5 s over each export.
type slowBackend struct {
	pmetricotlp.UnimplementedGRPCServer
	sink *metricsink.Sink
}

func (b *slowBackend) Export(ctx context.Context, request pmetricotlp.ExportRequest) (pmetricotlp.ExportResponse, error) {
	select {
	case <-time.After(1500 * time.Millisecond):
		return pmetricotlp.NewExportResponse(), b.sink.ConsumeMetrics(ctx, request.Metrics())
	case <-ctx.Done():
		return pmetricotlp.NewExportResponse(), ctx.Err()
	}
}

func TestASlowBackendGetsEverySeries(t *testing.T) {
	t.Parallel()
	s, server := collectortest.New(t), grpc.NewServer()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	pmetricotlp.RegisterGRPCServer(server, &slowBackend{sink: &s.Metrics})
	go func() { _ = server.Serve(listener) }() // Serve ends with Stop.
	defer server.Stop()
	s.Address = listener.Addr().String()
	s.Start(collectortest.Base, collectortest.Quick, policyOf(ttftLimit), dropTraces, unbuffered, withTemporality("delta"))
	sendModelNames(s, 1000)
	s.Await(figures{"slo.requests": 1000, "slo.attainment slo.window=1h slo.bound=lower": 500})
}

func TestARealModelLeavesTheOverflowGroup(t *testing.T) {
	for _, temporality := range temporalities {
		t.Run(temporality, func(t *testing.T) {
			t.Parallel()
			s, _, start := withStorage(t, withTemporality(temporality), "processors: {slo: {cardinality_limit: 10}}")
			start()
			sendModelNames(s, 500)
			s.Stop()
			assert.Contains(t, s.Collector.Log(), "more groups than cardinality_limit")
			start()
			each := 250
			require.True(t, collectortest.Eventually(func() bool {
				s.Send(fixture.From(fixture.Attributes{fixture.Model: "real"}, pairs(1)))
				each++
				return s.Metrics.Sum("slo.requests gen_ai.request.model=real") > 0
			}))
			s.Stop()
			s.Await(ofEach(each))
		})
	}
}

// limitFiles stands in for a full disk: no file of the Collector may be written past so many blocks of 512 bytes.
func limitFiles(t *testing.T, s *collectortest.Stage, blocks string) {
	s.Binary = fixture.Write(t, "limited", fmt.Sprintf("#!/bin/sh\nulimit -f %s\nexec '%s' \"$@\"\n", blocks, fixture.Path(t, "dist/otelcol-slo")))
	require.NoError(t, os.Chmod(s.Binary, 0o700))
}

func TestAFullDiskEndsNoCollectorAndNoCounterFallsUnannounced(t *testing.T) {
	t.Parallel()
	const ofPairs = "slo.requests gen_ai.request.model= slo.outcome=met"
	s, file, start := withStorage(t)
	count := func(more, total int) {
		t.Helper()
		sendUntilAccepted(t, s, more)
		s.Await(figures{ofPairs: float64(total)})
	}
	limitFiles(t, s, "256")
	start()
	count(5, 5)
	sendModelNames(s, 500)
	awaitLog(t, s, "Cannot save the counts", 1)
	count(100, 105)
	reload(t, s, 1)
	count(2, 2)
	s.Stop()

	limitFiles(t, s, "0")
	start()
	count(30, 30)
	reload(t, s, 1)
	count(20, 20)
	s.Collector.Kill()

	limitFiles(t, s, "unlimited")
	start()
	count(1, 1)
	reload(t, s, 1)
	count(6, 7)
	assert.NoFileExists(t, file+".behind")
	points := s.Metrics.Find(ofPairs)[0].Points
	for i, point := range points[1:] {
		if point.DoubleValue() < points[i].DoubleValue() {
			assert.Greater(t, point.StartTimestamp(), points[i].StartTimestamp())
		}
	}
}

func TestTheGatewayListensOnEitherKindOfPodAddress(t *testing.T) {
	for _, ip := range []string{"127.0.0.1", "::1"} {
		t.Run(ip, func(t *testing.T) {
			t.Parallel()
			probe, err := net.Listen("tcp", net.JoinHostPort(ip, "0"))
			if err != nil {
				t.Skip("no such loopback address:", err)
			}
			require.NoError(t, probe.Close())
			config, addresses := collectortest.Example(t, "fleet-gateway.yaml"), []string{}
			for _, port := range []string{":13133", ":4317", ":8889"} {
				_, free, _ := net.SplitHostPort(collectortest.Address(t))
				config, addresses = strings.Replace(config, port, ":"+free, 1), append(addresses, net.JoinHostPort(ip, free))
			}
			s := collectortest.New(t)
			s.Env = []string{"POD_IP=" + ip, "STATE_DIR=" + t.TempDir()}
			s.Start(config, fmt.Sprintf("%s\nexporters: {otlp_grpc: {endpoint: %q}}", config[strings.Index(config, "receivers:"):strings.Index(config, "processors:")], s.Address))
			for _, address := range addresses {
				conn, err := net.Dial("tcp", address)
				require.NoError(t, err)
				require.NoError(t, conn.Close())
			}
		})
	}
}
