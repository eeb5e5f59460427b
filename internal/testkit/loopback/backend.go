package loopback

import (
	"context"
	"net"
	"slices"
	"sync"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	_ "google.golang.org/grpc/encoding/gzip" // The Collector compresses its exports.
	"google.golang.org/grpc/status"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// Backend is an OTLP gRPC endpoint on loopback that keeps what it is sent.
type Backend struct {
	Address string
	Metrics metricsink.Sink

	server *grpc.Server

	mu            sync.Mutex
	spans         []ptrace.Span
	logs          []plog.LogRecord
	refuseTraces  func() bool
	refuseMetrics bool
}

var errRefused = status.Error(codes.Unavailable, "refused on purpose")

// StartBackend listens on a free port.
func StartBackend() (*Backend, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b := &Backend{Address: listener.Addr().String(), server: grpc.NewServer()}
	ptraceotlp.RegisterGRPCServer(b.server, &traceService{backend: b})
	pmetricotlp.RegisterGRPCServer(b.server, &metricService{backend: b})
	plogotlp.RegisterGRPCServer(b.server, &logService{backend: b})
	go func() { _ = b.server.Serve(listener) }() // Serve ends with Stop.
	return b, nil
}

// Stop closes the endpoint.
func (b *Backend) Stop() { b.server.Stop() }

// Spans returns the spans received.
func (b *Backend) Spans() []ptrace.Span {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.spans)
}

// Logs returns the log records received.
func (b *Backend) Logs() []plog.LogRecord {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.logs)
}

// RefuseTraces makes the backend ask refuse about each batch, one at a time.
func (b *Backend) RefuseTraces(refuse func() bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refuseTraces = refuse
}

// RefuseMetrics takes the metrics service down or brings it back.
func (b *Backend) RefuseMetrics(refuse bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refuseMetrics = refuse
}

type traceService struct {
	ptraceotlp.UnimplementedGRPCServer
	backend *Backend
}

func (s *traceService) Export(_ context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	b := s.backend
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.refuseTraces != nil && b.refuseTraces() {
		return ptraceotlp.NewExportResponse(), errRefused
	}
	b.spans = slices.AppendSeq(b.spans, walk.Spans(request.Traces()))
	return ptraceotlp.NewExportResponse(), nil
}

type metricService struct {
	pmetricotlp.UnimplementedGRPCServer
	backend *Backend
}

func (s *metricService) Export(ctx context.Context, request pmetricotlp.ExportRequest) (pmetricotlp.ExportResponse, error) {
	b := s.backend
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.refuseMetrics {
		return pmetricotlp.NewExportResponse(), errRefused
	}
	return pmetricotlp.NewExportResponse(), b.Metrics.ConsumeMetrics(ctx, request.Metrics())
}

type logService struct {
	plogotlp.UnimplementedGRPCServer
	backend *Backend
}

func (s *logService) Export(_ context.Context, request plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	b := s.backend
	b.mu.Lock()
	defer b.mu.Unlock()
	b.logs = slices.AppendSeq(b.logs, walk.LogRecords(request.Logs()))
	return plogotlp.NewExportResponse(), nil
}
