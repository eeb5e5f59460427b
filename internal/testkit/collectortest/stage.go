// Package collectortest runs the built binaries for tests.
package collectortest

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

// Base is a whole configuration, but for its policies.
const Base = `
service:
  pipelines:
    traces: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
    logs: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
`

// Quick makes the processor report without delay.
const Quick = "processors: {slo: {flush_interval: 100ms, lateness: 0s}}"

// wiring is merged over every configuration, so that tests can run side by side.
const wiring = `
receivers: {otlp: {protocols: {grpc: {endpoint: %q}, http: {endpoint: %q}}}}
exporters: {otlp_grpc: {endpoint: %q, tls: {insecure: true}}}
service: {telemetry: {metrics: {level: none}}}
`

// Stage is a Collector, a client for it, and the backend that it exports to.
type Stage struct {
	*loopback.Backend
	Collector *loopback.Process
	// Binary is the Collector to run, and Dir where to run it.
	Binary, Dir string
	GRPC, HTTP  string
	// Env is added to the Collector's environment.
	Env []string

	tb   testing.TB
	conn *grpc.ClientConn
}

// Address returns a free loopback address.
func Address(tb testing.TB) string {
	address, err := loopback.FreeAddress()
	require.NoError(tb, err)
	return address
}

// New starts a backend, and no Collector yet.
func New(tb testing.TB) *Stage {
	backend, err := loopback.StartBackend()
	require.NoError(tb, err)
	tb.Cleanup(backend.Stop)
	return &Stage{Backend: backend, Binary: fixture.Path(tb, "dist/otelcol-slo"), Dir: fixture.Path(tb), GRPC: Address(tb), HTTP: Address(tb), tb: tb}
}

// Example returns the text of a file under examples.
func Example(tb testing.TB, name string) string {
	text, err := os.ReadFile(fixture.Path(tb, "examples", name))
	require.NoError(tb, err)
	return string(text)
}

// Command returns the Collector's command. Each configuration is merged over those before it.
func (s *Stage) Command(base string, overrides ...string) *exec.Cmd {
	command := exec.Command(s.Binary)
	for _, yaml := range append([]string{base, fmt.Sprintf(wiring, s.GRPC, s.HTTP, s.Address)}, overrides...) {
		command.Args = append(command.Args, "--config", fixture.Write(s.tb, "config.yaml", yaml))
	}
	command.Dir, command.Env = s.Dir, append(os.Environ(), s.Env...)
	return command
}

// Start runs the Collector until Stop, or the end of the test.
func (s *Stage) Start(base string, overrides ...string) *Stage {
	s.tb.Helper()
	collector, err := loopback.Start(s.Command(base, overrides...), loopback.Ready)
	require.NoError(s.tb, err)
	s.tb.Cleanup(collector.Kill)
	conn, err := grpc.NewClient(s.GRPC, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(s.tb, err)
	s.tb.Cleanup(func() { conn.Close() })
	s.Collector, s.conn = collector, conn
	return s
}

// Stop ends the Collector, which must exit cleanly.
func (s *Stage) Stop() {
	s.tb.Helper()
	require.NoError(s.tb, s.Collector.Stop())
}

// TrySend exports spans over gRPC.
func (s *Stage) TrySend(traces ptrace.Traces) error {
	_, err := ptraceotlp.NewGRPCClient(s.conn).Export(context.Background(), ptraceotlp.NewExportRequestFromTraces(traces))
	return err
}

// Send exports spans over gRPC.
func (s *Stage) Send(batches ...ptrace.Traces) {
	s.tb.Helper()
	for _, traces := range batches {
		require.NoError(s.tb, s.TrySend(traces))
	}
}

// Post exports spans over HTTP.
func (s *Stage) Post(traces ptrace.Traces) {
	s.tb.Helper()
	body, err := ptraceotlp.NewExportRequestFromTraces(traces).MarshalProto()
	require.NoError(s.tb, err)
	response, err := http.Post("http://"+s.HTTP+"/v1/traces", "application/x-protobuf", bytes.NewReader(body))
	require.NoError(s.tb, err)
	defer response.Body.Close()
	require.Equal(s.tb, http.StatusOK, response.StatusCode)
}

// SendMetrics exports metrics over gRPC.
func (s *Stage) SendMetrics(metrics pmetric.Metrics) {
	s.tb.Helper()
	_, err := pmetricotlp.NewGRPCClient(s.conn).Export(s.tb.Context(), pmetricotlp.NewExportRequestFromMetrics(metrics))
	require.NoError(s.tb, err)
}

// SendLogs exports log records over gRPC.
func (s *Stage) SendLogs(logs plog.Logs) {
	s.tb.Helper()
	_, err := plogotlp.NewGRPCClient(s.conn).Export(s.tb.Context(), plogotlp.NewExportRequestFromLogs(logs))
	require.NoError(s.tb, err)
}

// Await waits until each query of the backend's metrics selects series with the given sum.
func (s *Stage) Await(want map[string]float64) {
	s.tb.Helper()
	var wrong []string
	loopback.Eventually(func() bool {
		wrong = nil
		for query, value := range want {
			if got := s.Metrics.Sum(query); len(s.Metrics.Find(query)) == 0 || got < value-1e-9 || got > value+1e-9 {
				wrong = append(wrong, fmt.Sprintf("%s is %v in %d series, not %v", query, got, len(s.Metrics.Find(query)), value))
			}
		}
		return len(wrong) == 0 || s.Collector.Exited()
	})
	assert.Empty(s.tb, strings.Join(wrong, "\n"), s.warnings())
}

func (s *Stage) warnings() string {
	lines := strings.Split(s.Collector.Log(), "\n")
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "\tinfo\t") }), "\n")
}

// Sloctl runs the built sloctl, which must succeed, and returns its standard output.
func Sloctl(tb testing.TB, args ...string) string {
	tb.Helper()
	var stderr bytes.Buffer
	command := exec.Command(fixture.Path(tb, "dist/sloctl"), args...)
	command.Dir, command.Stderr = fixture.Path(tb), &stderr
	stdout, err := command.Output()
	require.NoError(tb, err, stderr.String())
	return string(stdout)
}
