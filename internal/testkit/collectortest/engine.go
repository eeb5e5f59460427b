package collectortest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

// Engine serves recorded scrapes in order on loopback, and then the last one for ever.
// For an empty page it drops the connection, as a dead server does.
type Engine struct {
	Address string
	pages   []string
	served  atomic.Int64
}

// firstPageRepeats keeps a scrape that times out while a Collector warms up from moving the start.
const firstPageRepeats = 3

// NewEngine starts a server.
func NewEngine(tb testing.TB, pages []string) *Engine {
	e := &Engine{pages: pages}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		page := min(max(0, int(e.served.Add(1))-firstPageRepeats), len(pages)-1)
		if pages[page] == "" {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, pages[page]) // A scraper that gave up asks again.
	}))
	// A client would retry on a connection that it had used before, and so take two pages in one scrape.
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	tb.Cleanup(server.Close)
	e.Address = server.Listener.Addr().String()
	return e
}

// Done tells whether the last page has been served several times.
func (e *Engine) Done() bool { return int(e.served.Load()) > len(e.pages)+2*firstPageRepeats }
