package integration

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

var paced = flag.Bool("paced", false, "play the stall and the crash at their own pace, which takes minutes")

// TestSecondsToThePage measures the figures in docs/alerts.md.
func TestSecondsToThePage(t *testing.T) {
	if !*paced {
		t.Skip("give -paced to run it")
	}
	for _, run := range []string{"stall", "crash"} {
		t.Run(run, func(t *testing.T) {
			t.Parallel()
			r, engine, exporter := recorded(t, run), &pacedEngine{t: t, address: collectortest.Address(t)}, collectortest.Address(t)
			engine.show(r.moments[0].page)
			settings := fmt.Sprintf("processors: {slo: {policies: [{name: p, %s}]}}", ttftAt90)
			s := collectortest.New(t).Start(collectortest.Base, settings, fmt.Sprintf(`
receivers: {prometheus: {config: {scrape_configs: [{job_name: vllm, scrape_interval: %s, static_configs: [{targets: [%q]}]}]}}}
exporters: {prometheus: {endpoint: %q}}
service: {pipelines: {metrics: {receivers: [prometheus], exporters: [prometheus]}}}`, scrapeInterval, engine.address, exporter))
			p := servePrometheus(t, fmt.Sprintf(`
global: {scrape_interval: %s, evaluation_interval: %[1]s}
rule_files: [%q]
scrape_configs: [{job_name: collectors, static_configs: [{targets: [%q]}]}]`, prometheusInterval, rulesFile(t, fixture.Write(t, "collector.yaml", settings)), exporter), t.TempDir())

			start, pages := time.Now(), map[string]time.Duration{}
			for elapsed := time.Duration(0); elapsed < r.trouble+pageWithin; elapsed += time.Second {
				time.Sleep(time.Until(start.Add(elapsed)))
				if elapsed%scrapeInterval == 0 {
					m := r.moments[elapsed/scrapeInterval]
					engine.show(m.page)
					s.Send(m.spansEnding(time.Now()))
				}
				for _, alert := range p.query(`ALERTS{alertstate="firing", severity="page"}`) {
					if name := string(alert.Metric["alertname"]); pages[name] == 0 {
						pages[name] = time.Since(start) - r.trouble
						t.Logf("%s fires %.0f s after the trouble began", name, pages[name].Seconds())
						assert.Positive(t, pages[name], name)
					}
				}
			}
			assert.Contains(t, pages, "SLOOutage")
		})
	}
}

// pacedEngine serves the page that it was last shown, or does not listen.
type pacedEngine struct {
	t       *testing.T
	address string
	page    atomic.Pointer[string]
	server  *httptest.Server
}

func (e *pacedEngine) show(page string) {
	switch {
	case page != refused:
		if e.page.Store(&page); e.server == nil {
			e.listen()
		}
	case e.server != nil:
		e.server.Close()
		e.server = nil
	}
}

func (e *pacedEngine) listen() {
	listener, err := net.Listen("tcp", e.address)
	require.NoError(e.t, err)
	e.server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		_, _ = io.WriteString(w, *e.page.Load()) // A scraper that gave up asks again.
	})}}
	e.server.Start()
	e.t.Cleanup(e.server.Close)
}
