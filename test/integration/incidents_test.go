package integration

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const (
	pageWithin = 120 * time.Second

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
	// onTime are sent within pageWithin of the first engine's trouble, and later after that.
	onTime, later []string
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
	acute, down, outage := []string{"SLOAcuteBurn"}, []string{"SLOEngineDown"}, []string{"SLOOutage"}
	gone := slices.Concat(repeated(refused, 2*scrapeInterval), repeated(removed, 5*time.Minute))
	idle := repeated(hour[len(hour)-1].page, 6*time.Minute)
	return map[string]incident{
		"queue-leavers":                     {policy: ttftAt99, engines: run("queue-leavers"), onTime: acute},
		"queue-leavers, with no tracing":    {policy: ttftAt99, engines: run("queue-leavers"), noTracing: true, onTime: acute},
		"timeouts":                          {policy: "attainment_target: 0.99, criteria: {server.e2e: 8s}", engines: run("timeouts"), onTime: acute},
		"stall":                             {policy: ttftAt90, engines: run("stall"), onTime: []string{"SLOEngineStalled", "SLOOutage"}, later: acute},
		"crash":                             {policy: ttftAt90, engines: run("crash"), onTime: outage},
		"the last engine goes while in use": {policy: ttftAt99, engines: []recording{then(gone)}, onTime: outage},

		// At this target a minute must lose three quarters to page, and this surge's does not.
		"queue-leavers, at a low target": {policy: ttftAt90, engines: run("queue-leavers")},

		"untidy":                   {policy: tight, engines: run("untidy")},
		"untidy, with no tracing":  {policy: tight, engines: run("untidy"), noTracing: true},
		"idle-after-stops":         {policy: ttftAt99, engines: run("idle-after-stops")},
		"steady":                   {policy: ttftAt99, engines: run("steady")},
		"stuck gauges":             {policy: ttftAt99, engines: []recording{c.before(withStuckGauges(t, recorded(t, "idle-after-stops")))}},
		"the Rust front end":       {policy: "attainment_target: 0.99, criteria: {server.e2e: 5s}", engines: stops, noTracing: true},
		"one failed scrape":        {policy: ttftAt99, engines: []recording{then(repeated(refused, scrapeInterval), rest[1:])}, tickets: []string{}},
		"a scale-down to none":     {policy: ttftAt99, engines: []recording{then(idle, gone)}, tickets: []string{}},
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
			h := evaluate(t, rules, deploy(t, settings, in.play))
			require.NotEmpty(t, h.query("slo:judged:increase1h > 0", h.end()), "the series must arrive, or no alert would prove nothing")
			assert.ElementsMatch(t, slices.Concat(in.onTime, in.later), h.firedBy(h.end(), "page"))
			if trouble := in.engines[0].trouble; in.onTime != nil {
				assert.Empty(t, h.firedBy(trouble, "page"))
				assert.ElementsMatch(t, in.onTime, h.firedBy(trouble+pageWithin, "page"))
			}
			if in.tickets != nil {
				assert.ElementsMatch(t, in.tickets, h.firedBy(h.end(), "ticket"))
			}
		})
	}
}

func (in incident) play(d *deployment) {
	collectorOf := func(engine int) *inProcess {
		if in.sidecars {
			return d.collector(fmt.Sprint("sidecar-", engine))
		}
		return d.collector("central")
	}
	for id := range in.engines {
		collectorOf(id)
	}
	at := time.Second // So that no scrape ties with a flush.
	for i := range in.engines[0].moments {
		d.runUntil(at)
		for id, engine := range in.engines {
			m := engine.moments[i]
			if m.page == removed && engine.moments[i-1].page == removed {
				continue
			}
			if !in.noTracing {
				require.NoError(d.t, collectorOf(id).traces.ConsumeTraces(d.t.Context(), m.spansEnding(time.Now())))
			}
			require.NoError(d.t, collectorOf(id).metrics.ConsumeMetrics(d.t.Context(), scrapeWithUp(d.t, m.page, id)))
		}
		at += scrapeInterval
	}
	d.runUntil(at + 2*prometheusInterval)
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
