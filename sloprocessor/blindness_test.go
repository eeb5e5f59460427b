package sloprocessor

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/status"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// watched is a rig with a status page.
type watched struct {
	*rig
	host *statusHost
}

func runWatched(t *testing.T, yaml string, test func(watched)) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, yaml+"\nstatus: {}")
		host := &statusHost{Host: r.host}
		r.host = host
		require.NoError(t, r.start())
		defer r.stop()
		test(watched{r, host})
	})
}

func (w watched) get(path string) []byte {
	response := httptest.NewRecorder()
	w.host.page.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://127.0.0.1"+path, nil))
	return response.Body.Bytes()
}

// scraper does what the Prometheus receiver does at each interval.
type scraper func(*rig)

func noTarget(*rig) {}

func anEngine(r *rig) { r.scrape(fixture.Scrape(r.t, page(0, 0, 0), time.Now())) }

func onlyUp(value float64) scraper {
	return func(r *rig) {
		metrics := pmetric.NewMetrics()
		up := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
		up.SetName("up")
		up.SetEmptyGauge().DataPoints().AppendEmpty().SetDoubleValue(value)
		r.scrape(metrics)
	}
}

// after sends good spans and scrapes for a time, and returns the status.
func (w watched) after(d time.Duration, scrape scraper) (report status.Report) {
	const interval = 15 * time.Second
	for range d / interval {
		w.send(fixture.Spans(10, fast))
		scrape(w.rig)
		w.wait(interval)
	}
	require.NoError(w.t, json.Unmarshal(w.get(status.Path), &report))
	return report
}

func TestACollectorThatSeesNoEngineSaysWhy(t *testing.T) {
	const expecting = chat + "expect_engines: true"
	for name, c := range map[string]struct {
		yaml   string
		scrape scraper
		notice string
		state  status.State
	}{
		"spans alone keep their state": {chat, noTarget, "Only spans", status.OK},
		"nothing is discovered":        {expecting, noTarget, "kubectl auth can-i list pods", status.AtRisk},
		"no target answers":            {expecting, onlyUp(0), "every scrape fails", status.AtRisk},
		"targets are other programs":   {expecting, onlyUp(1), "targets answer", status.AtRisk},
	} {
		t.Run(name, func(t *testing.T) {
			runWatched(t, c.yaml, func(w watched) {
				report := w.after(45*time.Second, c.scrape)
				assert.Equal(t, c.state, report.State)
				assert.Contains(t, report.Notice, c.notice)
				assert.Contains(t, string(w.get("/")), c.notice)
				assert.Zero(t, w.said.FilterMessageSnippet(c.notice).Len(), "discovery may still be under way")

				w.after(2*time.Minute, c.scrape)
				w.saidOnce(c.notice)

				report = w.after(time.Minute, anEngine)
				assert.Empty(t, report.Notice)
				assert.Equal(t, status.OK, report.State, report.Reason)
				w.saidOnce("metrics are arriving")
			})
		})
	}
}

func TestLosingEveryEngineBringsTheNoticeBack(t *testing.T) {
	runWatched(t, chat+"expect_engines: true", func(w watched) {
		assert.Empty(t, w.after(2*time.Minute, anEngine).Notice)
		report := w.after(time.Hour, noTarget)
		assert.Contains(t, report.Notice, "nothing to scrape")
		assert.NotEqual(t, status.OK, report.State)
	})
}

func TestBlindnessHidesNoFailure(t *testing.T) {
	runWatched(t, chat+"expect_engines: true", func(w watched) {
		w.send(fixture.Spans(100, slow))
		assert.Equal(t, status.Failing, w.after(time.Minute, noTarget).State)
	})
}
