package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// maxAge is the longest that an answer is reused. It bounds the work that polling can cause.
const maxAge = 2 * time.Second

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

// answers holds the last report, and what has been made from it.
type answers struct {
	source *Source

	// mu lets one answer be made at a time. It is not held while one is sent.
	mu         sync.Mutex
	madeAt     time.Time
	report     *Report
	json, page []byte
}

// Handler answers GET / with the page, and GET at Path with the Report.
func (s *Source) Handler() http.Handler {
	a, mux := &answers{source: s}, http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		filter := strings.TrimSpace(selector.Clean(r.URL.Query().Get("q")))
		a.send(w, "text/html; charset=utf-8", func() ([]byte, error) { return a.makePage(filter) })
	})
	mux.HandleFunc("GET "+Path, func(w http.ResponseWriter, _ *http.Request) { a.send(w, "application/json", a.makeJSON) })
	return mux
}

func (a *answers) send(w http.ResponseWriter, contentType string, makeBody func() ([]byte, error)) {
	body, err := a.withFreshReport(makeBody)
	if err != nil {
		http.Error(w, "the status could not be written: "+err.Error(), http.StatusInternalServerError)
		return
	}
	for name, value := range map[string]string{
		"Content-Type": contentType, "Content-Security-Policy": pageAssets().securityPolicy,
		"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
	} {
		w.Header().Set(name, value)
	}
	_, _ = w.Write(body) // A reader that has gone is no fault of ours.
}

func (a *answers) withFreshReport(makeBody func() ([]byte, error)) ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now := time.Now(); now.Sub(a.madeAt) >= min(maxAge, a.source.Config.FlushInterval) {
		a.madeAt, a.report, a.json, a.page = now, a.source.report(now), nil, nil
	}
	return makeBody()
}

func (a *answers) makeJSON() (_ []byte, err error) {
	if a.json == nil {
		a.json, err = json.Marshal(a.report)
	}
	return a.json, err
}

func (a *answers) makePage(filter string) ([]byte, error) {
	if filter == "" && a.page != nil {
		return a.page, nil
	}
	page, err := a.source.page(a.report, filter)
	if filter == "" && err == nil {
		a.page = page
	}
	return page, err
}
