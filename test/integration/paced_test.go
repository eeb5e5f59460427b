package integration

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

var paced = flag.Bool("paced", false, "play incidents at their own pace, which takes minutes")

// TestSecondsToThePage measures the figures in docs/guides/alerts.md.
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

// The Collector finds the pods by service discovery, and the run outlasts Alertmanager's group_interval.
func TestPodsThatNeverStartAtTheirOwnPace(t *testing.T) {
	if !*paced {
		t.Skip("give -paced to run it")
	}
	t.Parallel()
	const replacedAt, outage = 90 * time.Second, 8 * time.Minute
	s := threePods(0, toEachPod(fleetsim.Fault{Kind: fleetsim.Replacement, At: replacedAt})...)
	s.Load = []fleetsim.Phase{{For: 20 * time.Second}, {For: replacedAt + outage - 20*time.Second, Rate: 3}}
	s.Tracing, s.Scraping.Interval = fleetsim.AnonymousSpans, time.Second // Each second renews the page that a pod serves.

	fleet := &pacedFleet{t: t, engines: map[string]*pacedEngine{}, targetsFile: fixture.Write(t, "targets.json", "[]")}
	exporter, a := collectortest.Address(t), startAlertmanager(t, 1)
	stage := collectortest.New(t).Start(collectortest.Base, "processors: {slo: "+settingsOf(s)+"}", fmt.Sprintf(`
receivers: {prometheus: {config: {scrape_configs: [{job_name: vllm, scrape_interval: %s, file_sd_configs: [{files: [%q]}]}]}}}
exporters: {prometheus: {endpoint: %q}}
service: {pipelines: {metrics: {receivers: [prometheus], exporters: [prometheus]}}}`, prometheusInterval, fleet.targetsFile, exporter))
	p := servePrometheus(t, fmt.Sprintf(`
global: {scrape_interval: %s, evaluation_interval: %[1]s}
rule_files: [%q]
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}
scrape_configs: [{job_name: collectors, static_configs: [{targets: [%q]}]}]`, prometheusInterval, rulesFor(t, s), a.address, exporter), t.TempDir())

	events, start := fleetsim.Simulate(s).Events, time.Now()
	firstPage := never
	for _, e := range events {
		time.Sleep(time.Until(start.Add(e.At)))
		if e.Spans != nil {
			stage.Send(e.Spans.Traces(start))
			continue
		}
		fleet.show(e.Scrape.Scrape, start)
		paging := len(p.query(`ALERTS{alertname="SLOOutage", alertstate="firing"}`)) > 0
		require.True(t, paging || firstPage == never, "the page resolves at %v", e.At)
		if paging && firstPage == never {
			firstPage = time.Since(start) - replacedAt
			t.Logf("SLOOutage fires %.0f s after the pods were replaced", firstPage.Seconds())
		}
	}
	assert.Positive(t, firstPage)
	assert.LessOrEqual(t, firstPage, pageWithin)
	for _, n := range a.notifications() {
		t.Logf("the pager is called after %.0f s: %s", (n.received.Sub(start) - replacedAt).Seconds(), n.Alerts[0].Annotations["summary"])
	}
	assert.Len(t, a.notifications(), 1)
	t.Log("the budget left is", p.query("slo:error_budget_left:ratio_30d"))
	assert.NotEmpty(t, p.query("slo:error_budget_left:ratio_30d < 0"))
}

// pacedFleet has a server for each simulated pod, and a file that lists them for service discovery.
type pacedFleet struct {
	t           *testing.T
	engines     map[string]*pacedEngine
	targetsFile string
}

func (f *pacedFleet) show(scrape *fleetsim.Scrape, start time.Time) {
	name := scrape.Pod.Name
	if f.engines[name] == nil {
		f.engines[name] = &pacedEngine{t: f.t, address: collectortest.Address(f.t)}
		f.writeTargets()
	}
	if scrape.Answered {
		f.engines[name].show(string(scrape.Text(start)))
	} else {
		f.engines[name].show(refused)
	}
	if scrape.Removed {
		delete(f.engines, name)
		f.writeTargets()
	}
}

func (f *pacedFleet) writeTargets() {
	var targets []string
	for _, engine := range f.engines {
		targets = append(targets, strconv.Quote(engine.address))
	}
	next := f.targetsFile + ".next"
	require.NoError(f.t, os.WriteFile(next, fmt.Appendf(nil, `[{"targets": [%s]}]`, strings.Join(targets, ", ")), 0o600))
	require.NoError(f.t, os.Rename(next, f.targetsFile))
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
