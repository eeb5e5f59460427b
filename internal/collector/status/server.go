package status

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.uber.org/zap"
)

// Server serves the page and its JSON.
type Server struct {
	http    *http.Server
	serving sync.WaitGroup
}

// Serve starts the server that the source's settings describe.
func Serve(ctx context.Context, host component.Host, telemetry component.TelemetrySettings, source *Source) (*Server, error) {
	settings := *source.Config.Status.Get() // ToServer fills in defaults, and the component's settings must stay as they were.
	server, err := settings.ToServer(ctx, host.GetExtensions(), telemetry, source.Handler())
	if err != nil {
		return nil, err
	}
	listener, err := settings.ToListener(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the page at %s: %w", settings.NetAddr.Endpoint, err)
	}
	if guardedByLoopbackAlone(&settings, listener.Addr()) {
		server.Handler = refuseForeignHosts(settings.NetAddr.Endpoint, server.Handler)
	}
	telemetry.Logger.Info("Serving the status page", zap.Stringer("endpoint", listener.Addr()))
	s := &Server{http: server}
	s.serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			telemetry.Logger.Error("The status page has stopped; counting goes on", zap.Error(err))
			componentstatus.ReportStatus(host, componentstatus.NewRecoverableErrorEvent(err))
		}
	})
	return s, nil
}

// Close frees the port. It waits for no reader, since they only read.
func (s *Server) Close() {
	_ = s.http.Close() // Its one error is that of closing the listener.
	s.serving.Wait()
}
