package simulation

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/memoryhost"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
	"github.com/otelcol-slo/otelcol-slo/sloprocessor"
)

const flushInterval = 15 * time.Second

// collector is the processor in a traces and a metrics pipeline, with a backend.
type collector struct {
	t        *testing.T
	scenario fleetsim.Scenario
	window   time.Duration
	host     *memoryhost.Host
	backend  metricsink.Sink

	traces  processor.Traces
	metrics processor.Metrics
	// nextFlush is a time in the run, or 0 while the Collector is stopped.
	nextFlush time.Duration
}

// askCollector plays a run under a fake clock. It looks at the status after each flush, and reads all figures after the last.
func askCollector(t *testing.T, run *fleetsim.Run, said *answers) {
	synctest.Test(t, func(t *testing.T) {
		wholeRun := (run.Scenario.Length() + 3*time.Minute).Truncate(time.Minute)
		c := &collector{t: t, scenario: run.Scenario, window: wholeRun, host: memoryhost.New()}
		sleepUntil(0)
		c.start()
		watchUntil := func(at time.Duration) {
			for ; c.nextFlush != 0 && c.nextFlush <= at; c.nextFlush += flushInterval {
				sleepUntil(c.nextFlush)
				if report := c.status(); report.State == stateFailing && said.firstAlarm == "" {
					said.firstAlarm = fmt.Sprintf("at %v: %s", c.nextFlush, report.Reason)
				}
			}
			sleepUntil(at)
		}
		for _, e := range run.Events {
			watchUntil(e.At)
			c.receive(e)
		}
		require.NotZero(t, c.nextFlush, "the Collector must run at the end")
		watchUntil(c.nextFlush)
		said.readings = slices.Concat(said.readings, c.readMetrics(), c.status().readings())

		sleepUntil(run.Scenario.Length() + time.Minute + time.Second)
		said.stateInSilence = c.status().State
		c.stop()
	})
}

func sleepUntil(at time.Duration) {
	time.Sleep(time.Until(start.Add(at)))
	synctest.Wait()
}

func settings(s fleetsim.Scenario, window time.Duration) string {
	var criteria []string
	for key, limit := range s.Policy.Limits() {
		criteria = append(criteria, fmt.Sprintf("%s: %v", key, limit))
	}
	lines := []string{
		fmt.Sprintf("policies: [{name: promise, attainment_target: %v, criteria: {%s}}]", s.Policy.Target, strings.Join(criteria, ", ")),
		fmt.Sprintf("windows: [%v]", window),
		fmt.Sprintf("flush_interval: %v", flushInterval),
		fmt.Sprintf("ignore_stopped: %v", s.Policy.IgnoreStopped),
		"status: {}",
	}
	if s.Has(fleetsim.CollectorRestart, fleetsim.CollectorRestartInScrape) {
		lines = append(lines, "storage: memory")
	}
	if s.SplitsPrefill() {
		lines = append(lines, fmt.Sprintf("prefill: {%s: %s}", fleetsim.RoleKey, fleetsim.Prefill))
	}
	return strings.Join(lines, "\n")
}

func (c *collector) start() {
	ctx, factory := c.t.Context(), sloprocessor.NewFactory()
	cfg, set := fixture.Config(c.t, settings(c.scenario, c.window)), processortest.NewNopSettings(factory.Type())
	backend, err := consumer.NewMetrics(c.keepOwnMetrics)
	require.NoError(c.t, err)
	c.traces, err = factory.CreateTraces(ctx, set, cfg, consumertest.NewNop())
	require.NoError(c.t, err)
	c.metrics, err = factory.CreateMetrics(ctx, set, cfg, backend)
	require.NoError(c.t, err)
	require.NoError(c.t, c.traces.Start(ctx, c.host))
	require.NoError(c.t, c.metrics.Start(ctx, c.host))
	c.nextFlush = time.Since(start) + flushInterval
}

// keepOwnMetrics spares the backend the scrapes, which pass through the processor.
func (c *collector) keepOwnMetrics(ctx context.Context, metrics pmetric.Metrics) error {
	if _, scraped := metrics.ResourceMetrics().At(0).Resource().Attributes().Get(fleetsim.PodNameKey); scraped {
		return nil
	}
	return c.backend.ConsumeMetrics(ctx, metrics)
}

func (c *collector) stop() {
	require.NoError(c.t, c.traces.Shutdown(c.t.Context()))
	require.NoError(c.t, c.metrics.Shutdown(c.t.Context()))
	c.nextFlush = 0
}

func (c *collector) receive(e fleetsim.Event) {
	switch {
	case e.Spans != nil:
		require.NoError(c.t, c.traces.ConsumeTraces(c.t.Context(), e.Spans.Traces(start)))
	case e.Scrape != nil:
		require.NoError(c.t, c.metrics.ConsumeMetrics(c.t.Context(), e.Scrape.Metrics(start)))
	case e.Collector == fleetsim.CollectorStops:
		c.stop()
	case e.Collector == fleetsim.CollectorStarts:
		c.start()
	}
}

// readMetrics takes the bounds from where the manual sends a user: offered attainment, or without tracing each group's aggregate one.
func (c *collector) readMetrics() (readings []reading) {
	for _, model := range scopes(c.scenario) {
		var of string
		if model != allModels {
			of = " " + fleetsim.ModelKey + "=" + model
		}
		r := reading{View: metricsView, Model: model, Counts: c.readCounts(of)}
		if gauge, found := attainmentGauge(c.scenario, model); found {
			r.Lower = c.gauge(gauge + of + " slo.bound=lower")
			r.Upper = c.gauge(gauge + of + " slo.bound=upper")
		}
		readings = append(readings, r)
	}
	return readings
}

func attainmentGauge(s fleetsim.Scenario, model string) (name string, found bool) {
	if s.Tracing == fleetsim.NoSpans {
		return "slo.aggregate.attainment", model != allModels
	}
	return "slo.offered.attainment", model == allModels
}

func (c *collector) readCounts(of string) counts {
	sum := func(query string) float64 { return c.backend.Sum(query + of) }
	var overdue float64
	for _, series := range c.backend.Live("slo.engine.overdue" + of) {
		overdue += series.Value()
	}
	return counts{
		Finished:      sum("slo.engine.requests slo.engine.result=finished"),
		Failed:        sum("slo.engine.requests slo.engine.result=failed"),
		Rejected:      sum("slo.engine.requests slo.engine.result=rejected"),
		Abandoned:     sum("slo.engine.requests slo.engine.result=abandoned"),
		DrivenAway:    sum("slo.abandoned slo.abandoned.kind=driven_away"),
		Overdue:       overdue,
		Killed:        sum("slo.engine.killed"),
		OutageSeconds: sum("slo.engine.outage"),
		Judged:        sum("slo.requests"),
		OfferedMet:    sum("slo.offered.requests slo.outcome=met"),
		OfferedMissed: sum("slo.offered.requests slo.outcome=missed"),
	}
}

func (c *collector) gauge(query string) *float64 {
	series := c.backend.Live(query)
	if len(series) == 0 {
		return nil
	}
	require.Len(c.t, series, 1, query)
	return new(series[0].Value())
}

type statusReport struct {
	State, Reason string
	Policies      []struct {
		statusSummary
		Groups []statusSummary
	}
}

type statusSummary struct {
	Attributes     map[string]string
	State, Reason  string
	Attainment     struct{ Lower, Upper *float64 }
	Requests       struct{ Met, Missed, Unknown float64 }
	EngineRequests counts  `json:"engine_requests"`
	OutageSeconds  float64 `json:"outage_seconds"`
}

func (c *collector) status() (report statusReport) {
	response := httptest.NewRecorder()
	c.host.Status.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/api/v1/status", nil))
	require.Equal(c.t, http.StatusOK, response.Code, response.Body)
	require.NoError(c.t, json.Unmarshal(response.Body.Bytes(), &report))
	return report
}

func (r statusReport) readings() []reading {
	policy := r.Policies[0]
	readings := []reading{policy.reading(allModels)}
	for _, group := range policy.Groups {
		readings = append(readings, group.reading(cmp.Or(group.Attributes[fleetsim.ModelKey], unnamedModel)))
	}
	return readings
}

func (s statusSummary) reading(model string) reading {
	r := reading{
		View: statusView, Model: model, Verdict: s.State, Reason: s.Reason,
		Lower: s.Attainment.Lower, Upper: s.Attainment.Upper, Counts: s.EngineRequests,
	}
	r.Counts.OutageSeconds = s.OutageSeconds
	r.Counts.Judged = s.Requests.Met + s.Requests.Missed + s.Requests.Unknown
	return r
}
