package integration

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
	"github.com/otelcol-slo/otelcol-slo/sloprocessor"
)

const (
	prometheusInterval = 15 * time.Second
	pageWithin         = 120 * time.Second

	ttftAt90 = "attainment_target: 0.9, criteria: {server.ttft: 5s}"
	ttftAt99 = "attainment_target: 0.99, criteria: {server.ttft: 5s}"
	tight    = "attainment_target: 0.99, criteria: {server.ttft: 1s, server.e2e: 10s}"
)

// incident is what some engines do, and every page that is sent for it.
type incident struct {
	policy  string
	engines []recording
	// sidecars gives each engine a Collector of its own.
	sidecars, noTracing bool
	// onTime are sent within pageWithin of the first engine's trouble.
	onTime []string
	// tickets, if not nil, are every ticket.
	tickets []string
}

func incidents(t *testing.T) map[string]incident {
	c := newCalm(t)
	run := func(name string) []recording { return []recording{c.before(recorded(t, name))} }
	healthy := recording{moments: c.lasting(time.Hour+6*time.Minute, "")}
	hour, rest := healthy.moments[:time.Hour/scrapeInterval], healthy.moments[time.Hour/scrapeInterval:]
	then := func(moments ...[]moment) recording {
		return recording{slices.Concat(hour, slices.Concat(moments...)), time.Hour}
	}
	restarts := []recording{then(repeated(refused, 200*time.Second), c.lasting(160*time.Second, "")), healthy, healthy}
	rust := func(page string, length time.Duration) []moment {
		return repeated(fixture.Read(t, "faults/vllm-rust-stop-buttons", page+".prom.gz"), length)
	}
	stops := []recording{{moments: slices.Concat(rust("1790000000", time.Minute), rust("1790000060", 10*time.Minute))}}
	acute, down, stalled := []string{"SLOAcuteBurn"}, []string{"SLOEngineDown"}, []string{"SLOAcuteBurn", "SLOEngineStalled", "SLOOutage"}
	return map[string]incident{
		"queue-leavers":                  {policy: ttftAt99, engines: run("queue-leavers"), onTime: acute},
		"queue-leavers, with no tracing": {policy: ttftAt99, engines: run("queue-leavers"), noTracing: true, onTime: acute},
		"timeouts":                       {policy: "attainment_target: 0.99, criteria: {server.e2e: 8s}", engines: run("timeouts"), onTime: acute},
		"stall":                          {policy: ttftAt90, engines: run("stall"), onTime: stalled},
		"crash":                          {policy: ttftAt90, engines: run("crash"), onTime: []string{"SLOOutage"}},

		// At this target a minute must lose three quarters to page, and neither surge's does.
		"queue-leavers, at a low target": {policy: ttftAt90, engines: run("queue-leavers")},
		"timeouts, at a low target":      {policy: "attainment_target: 0.9, criteria: {server.e2e: 8s}", engines: run("timeouts")},

		"untidy":                   {policy: tight, engines: run("untidy")},
		"untidy, with no tracing":  {policy: tight, engines: run("untidy"), noTracing: true},
		"idle-after-stops":         {policy: ttftAt99, engines: run("idle-after-stops")},
		"steady":                   {policy: ttftAt99, engines: run("steady")},
		"stuck gauges":             {policy: ttftAt99, engines: []recording{c.before(withStuckGauges(t, recorded(t, "idle-after-stops")))}},
		"the Rust front end":       {policy: "attainment_target: 0.99, criteria: {server.e2e: 5s}", engines: stops, noTracing: true},
		"one failed scrape":        {policy: ttftAt99, engines: []recording{then(repeated(refused, scrapeInterval), rest[1:])}, tickets: []string{}},
		"a scale-down to none":     {policy: ttftAt99, engines: []recording{then(repeated(refused, 2*scrapeInterval), repeated(removed, 5*time.Minute))}, tickets: []string{}},
		"one of three restarts":    {policy: ttftAt99, engines: restarts, tickets: down},
		"the same, with a sidecar": {policy: ttftAt99, engines: restarts, sidecars: true, tickets: down},
	}
}

// withStuckGauges keeps the last count of running requests that was not 0, and idles for three minutes more.
func withStuckGauges(t *testing.T, r recording) recording {
	running, stuck := regexp.MustCompile(`(?m)^vllm:num_requests_running\S+ (\S+)$`), ""
	for i, m := range r.moments {
		if line := running.FindStringSubmatch(m.page); line[1] != "0.0" {
			stuck = line[0]
		} else if stuck != "" {
			r.moments[i].page = strings.Replace(m.page, line[0], stuck, 1)
		}
	}
	require.NotEmpty(t, stuck)
	r.moments = append(r.moments, repeated(r.moments[len(r.moments)-1].page, 3*time.Minute)...)
	return r
}

func TestIncidentsPageOnTimeAndNothingElseDoes(t *testing.T) {
	for name, in := range incidents(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings, pipeline := fmt.Sprintf("{policies: [{name: p, %s}]}", in.policy), "traces"
			if in.noTracing {
				pipeline = "metrics"
			}
			rules := rulesFile(t, fixture.Write(t, "collector.yaml", fmt.Sprintf("{processors: {slo: %s}, service: {pipelines: {%s: {processors: [slo]}}}}", settings, pipeline)))
			test := fmt.Sprintf("rule_files: [%q]\nevaluation_interval: %s\ntests:\n- interval: %[2]s\n  input_series:\n", rules, prometheusInterval)
			end := time.Duration(len(in.engines[0].moments))*scrapeInterval + 2*prometheusInterval
			perCollector := len(in.engines)
			if in.sidecars {
				perCollector = 1
			}
			for engines := range slices.Chunk(in.engines, perCollector) {
				synctest.Test(t, func(t *testing.T) {
					start := time.Now()
					test += inputSeries(process(t, settings, engines, !in.noTracing), len(test), start, end)
				})
			}
			test += "  promql_expr_test:\n" + firedBy(end, "page", in.onTime)
			// The series arrived, or no alert would prove nothing.
			test += fmt.Sprintf("  - {expr: 'sgn(sum(slo:judged:increase1h))', eval_time: %s, exp_samples: [{labels: '{}', value: 1}]}\n", end)
			if trouble := in.engines[0].trouble; in.onTime != nil {
				// promtool evaluates a sample at once, which Prometheus may do an interval later.
				test += firedBy(trouble, "page", nil) + firedBy(trouble+pageWithin-prometheusInterval, "page", in.onTime)
			}
			if in.tickets != nil {
				test += firedBy(end, "ticket", in.tickets)
			}
			promtool(t, "test", "rules", fixture.Write(t, "test.yaml", test))
		})
	}
}

// firedBy is a promtool test of all the alerts of one severity that have fired by a time.
func firedBy(at time.Duration, severity string, alerts []string) string {
	var samples []string
	for _, alert := range alerts {
		samples = append(samples, fmt.Sprintf(`{labels: '{alertname=%q}', value: 1}`, alert))
	}
	return fmt.Sprintf("  - {expr: 'group by (alertname) (count_over_time(ALERTS{alertstate=\"firing\", severity=%q}[2h]))', eval_time: %.0fs, exp_samples: [%s]}\n",
		severity, at.Seconds(), strings.Join(samples, ", "))
}

// process plays engines to one processor, on the clock of a synctest bubble, and returns what it emitted.
func process(t *testing.T, settings string, engines []recording, tracing bool) *metricsink.Sink {
	factory, cfg, sink := sloprocessor.NewFactory(), fixture.Config(t, settings), &metricsink.Sink{}
	set := processortest.NewNopSettings(factory.Type())
	spans, err := factory.CreateTraces(t.Context(), set, cfg, consumertest.NewNop())
	require.NoError(t, err)
	scrapes, err := factory.CreateMetrics(t.Context(), set, cfg, sink)
	require.NoError(t, err)
	require.NoError(t, cmp.Or(scrapes.Start(t.Context(), componenttest.NewNopHost()), spans.Start(t.Context(), componenttest.NewNopHost())))
	time.Sleep(time.Second) // So that no scrape ties with a flush.
	for i := range engines[0].moments {
		for id, engine := range engines {
			m := engine.moments[i]
			if m.page == removed && engine.moments[i-1].page == removed {
				continue
			}
			if tracing {
				require.NoError(t, spans.ConsumeTraces(t.Context(), m.spansEnding(time.Now())))
			}
			require.NoError(t, scrapes.ConsumeMetrics(t.Context(), scrapeWithUp(t, m.page, id)))
		}
		time.Sleep(scrapeInterval)
	}
	time.Sleep(cfg.FlushInterval)
	require.NoError(t, cmp.Or(spans.Shutdown(t.Context()), scrapes.Shutdown(t.Context())))
	return sink
}

// scrapeWithUp is what the prometheus receiver sends for a target, which for a removed one is a stale marker.
func scrapeWithUp(t *testing.T, page string, target int) pmetric.Metrics {
	scrape, up := pmetric.NewMetrics(), 0.0
	if page == refused || page == removed {
		scrape.ResourceMetrics().AppendEmpty()
	} else {
		scrape, up = fixture.Scrape(t, page, time.Now()), 1
	}
	resource := scrape.ResourceMetrics().At(0)
	resource.Resource().Attributes().Clear()
	resource.Resource().Attributes().PutStr("service.name", "vllm")
	resource.Resource().Attributes().PutStr("service.instance.id", fmt.Sprint("engine-", target))
	metric := resource.ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
	metric.SetName("up")
	point := metric.SetEmptyGauge().DataPoints().AppendEmpty()
	point.SetTimestamp(pcommon.NewTimestampFromTime(time.Now()))
	point.SetDoubleValue(up)
	point.SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(page == removed))
	return scrape
}

// inputSeries gives promtool the series that the rules read, scraped at the worst time: just before each flush.
func inputSeries(sink *metricsink.Sink, collector int, start time.Time, length time.Duration) string {
	var text strings.Builder
	underscores := strings.NewReplacer(".", "_")
	for _, m := range metrics.All {
		name := underscores.Replace(m.Name)
		switch {
		case m.Counter && m.Unit == "s":
			name += "_seconds_total"
		case m.Counter:
			name += "_total"
		case m == metrics.Target || m == metrics.CriterionTarget:
			name += "_ratio"
		case m == metrics.CriterionLimit:
			name += "_seconds"
		case m != metrics.Engines && m != metrics.Overdue:
			continue
		}
		for _, series := range sink.Find(m.Name) {
			fmt.Fprintf(&text, `  - {series: '%s{instance="%d"`, name, collector)
			for key, value := range series.Attributes {
				fmt.Fprintf(&text, ",%s=%q", underscores.Replace(key), value)
			}
			text.WriteString("}', values: '")
			value, points := "_", series.Points
			for at := start; at.Sub(start) <= length; at = at.Add(prometheusInterval) {
				for ; len(points) > 0 && points[0].Timestamp().AsTime().Before(at); points = points[1:] {
					if value = fmt.Sprintf("%f", points[0].DoubleValue()+float64(points[0].IntValue())); points[0].Flags().NoRecordedValue() {
						value = "stale"
					}
				}
				text.WriteString(" " + value)
			}
			text.WriteString("'}\n")
		}
	}
	return text.String()
}
