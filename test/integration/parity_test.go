package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// fleets are the runs in testdata/captures that are judged together. Each run is a group.
var fleets = [][]string{
	{"incident", "edge-v0"}, // The first has abandoned requests, and the second unknown ones.
	{"steady", "overload", "edge"},
	{"untidy", "queue-leavers"}, // The first has stop buttons, and the second requests that were driven away.
}

const (
	// parityTolerance is relative, and less than one request of any fleet. The widest gap
	// is in the goodput gauges, whose window ends up to 0.1 s before their timestamp.
	parityTolerance = 0.0005

	parityTarget, ttftLimit, e2eLimit = 0.9, 0.5, 8.0
	groupKey, groupLabel              = "k8s.deployment.name", "k8s_deployment_name"
)

func parityConfig(dimensions string) string {
	return fmt.Sprintf(`processors: {slo: {dimensions: [%s], windows: [1h], policies: [{name: p, attainment_target: %v, criteria: {server.ttft: %vs, server.e2e: %vs}}]}}`,
		dimensions, parityTarget, ttftLimit, e2eLimit)
}

// figure names one value. The three readers divide by different times, so each goodput is multiplied back into a count.
type figure struct{ Name, Group, Bound string }

// reading is the figures that one reader gives.
type reading map[figure]float64

const (
	attainment   = "attainment"
	offered      = "offered attainment"
	goodRequests = "good requests"
	goodTokens   = "good tokens"
	budgetLeft   = "error budget left"
)

func (f reading) add(name string, p history, expr string) {
	for _, sample := range p.query(expr, p.end()) {
		key := figure{name, sample.Metric.Get(groupLabel), sample.Metric.Get("slo_bound")}
		require.NotContains(p.t, f, key, expr)
		f[key] = sample.F
	}
}

func assertAgree(t *testing.T, want, got reading, what string) {
	t.Helper()
	require.NotEmpty(t, want, what)
	assert.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)), what)
	for key, value := range want {
		assert.InDelta(t, value, got[key], parityTolerance*math.Abs(value), "%s: %v", what, key)
	}
}

func TestGaugesEvalAndRulesAgree(t *testing.T) {
	for _, runs := range fleets {
		t.Run(strings.Join(runs, "+"), func(t *testing.T) {
			t.Parallel()
			f := loadFleet(t, runs)
			evaluated, engineRequests := f.eval(t)
			p := backfill(t, rulesFile(t, fixture.Write(t, "collector.yaml", parityConfig(groupKey))), f.collect(t, engineRequests))

			gauges := reading{}
			gauges.add(attainment, p, "slo_attainment_ratio")
			gauges.add(offered, p, "slo_offered_attainment_ratio")
			const sinceFirstSpan = "%s * (timestamp(%[1]s) - %d)"
			gauges.add(goodRequests, p, fmt.Sprintf(sinceFirstSpan, "slo_goodput_requests_per_second", f.firstEnd.Unix()))
			gauges.add(goodTokens, p, fmt.Sprintf(sinceFirstSpan, "slo_goodput_tokens_per_second", f.firstEnd.Unix()))

			recorded := reading{}
			recorded.add(attainment, p, "slo:attainment:ratio_rate5m")
			recorded.add(offered, p, "slo:offered_attainment:ratio_rate5m")
			recorded.add(goodRequests, p, "300 * slo:goodput_requests:rate5m")
			recorded.add(goodTokens, p, "300 * slo:goodput_tokens:rate5m")
			assertAgree(t, gauges, recorded, "the gauges and the rules")

			for _, run := range runs { // Eval has no upper bound on tokens.
				delete(gauges, figure{goodTokens, run, "upper"})
			}
			assertAgree(t, gauges, evaluated, "the gauges and eval")

			budgets := reading{}
			budgets.add(budgetLeft, p, "slo:error_budget_left:ratio_30d")
			assertAgree(t, f.budgets(t, p), budgets, "the budget from the spans and from the rules")
		})
	}
}

// fleet is the telemetry of some runs, moved in time so that the first span of each ends at firstEnd.
type fleet struct {
	batches  []ptrace.Traces
	scrapes  []pmetric.Metrics
	spans    float64
	firstEnd time.Time
	// judged and missed are worked out for each run from the spans' attributes, with none of the product's code.
	judged, missed map[string]float64
}

// budgets adds the requests that the Collector found driven away to the spans. Those that left for an unknown reason were offered, and spend nothing.
func (f *fleet) budgets(t *testing.T, p history) reading {
	budgets := reading{}
	for run, judged := range f.judged {
		abandoned := func(kind string) float64 {
			return p.query(fmt.Sprintf(`sum(slo_abandoned_total{slo_abandoned_kind=%q, %s=%q}) or vector(0)`, kind, groupLabel, run), p.end())[0].F
		}
		lost := abandoned("driven_away")
		if run == "queue-leavers" {
			require.Greater(t, lost, 370.0)
		}
		budgets[figure{Name: budgetLeft, Group: run}] = 1 - (f.missed[run]+lost)/((1-parityTarget)*(metEarlier+judged+lost+abandoned("unknown")))
	}
	return budgets
}

func loadFleet(t *testing.T, runs []string) *fleet {
	f := &fleet{firstEnd: time.Now().Add(-20 * time.Minute).Truncate(time.Second), judged: map[string]float64{}, missed: map[string]float64{}}
	for _, run := range runs {
		f.addSpans(t, run)
		f.addScrapes(t, run)
	}
	return f
}

func (f *fleet) addSpans(t *testing.T, run string) {
	var spans []ptrace.Span
	first := ^pcommon.Timestamp(0)
	for _, batch := range fixture.Batches(t, run) {
		for _, resource := range batch.ResourceSpans().All() {
			resource.Resource().Attributes().PutStr(groupKey, run)
		}
		for span := range walk.Spans(batch) {
			spans, first = append(spans, span), min(first, span.EndTimestamp())
		}
		f.batches = append(f.batches, batch)
	}
	missed, shift := 0.0, f.firstEnd.Sub(first.AsTime())
	for _, span := range spans {
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(span.StartTimestamp().AsTime().Add(shift)))
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(span.EndTimestamp().AsTime().Add(shift)))
		over := func(key string, limit float64) bool {
			seconds, found := span.Attributes().Get(key)
			return found && seconds.Double() > limit
		}
		if over(fixture.TTFT, ttftLimit) || over(fixture.E2E, e2eLimit) {
			missed++
		}
	}
	f.spans += float64(len(spans))
	f.judged[run], f.missed[run] = float64(len(spans)), missed
}

func (f *fleet) addScrapes(t *testing.T, run string) {
	during, err := filepath.Glob(fixture.Path(t, "testdata/captures", run, "scrapes/*"))
	require.NoError(t, err)
	var pages []string
	if _, err := os.Stat(fixture.Path(t, "testdata/captures", run, "metrics-before.prom.gz")); err == nil {
		pages = append(pages, fixture.Read(t, "captures", run, "metrics-before.prom.gz"))
	}
	if len(during) > 0 {
		pages = append(pages, fixture.Pages(t, run)...)
	} else {
		pages = append(pages, fixture.Read(t, "captures", run, "metrics-after.prom.gz"))
	}
	for i, page := range pages {
		scrape := fixture.Scrape(t, page, f.firstEnd.Add(time.Duration(i)*5*time.Second))
		resource := scrape.ResourceMetrics().At(0).Resource().Attributes()
		resource.PutStr(groupKey, run)
		resource.PutStr("service.instance.id", run)
		f.scrapes = append(f.scrapes, scrape)
	}
}

// collect sends the fleet to a Collector, and returns its Prometheus page once everything is counted.
func (f *fleet) collect(t *testing.T, engineRequests float64) []sample {
	address := collectortest.Address(t)
	s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick, parityConfig(groupKey), fmt.Sprintf(`
exporters: {prometheus: {endpoint: %q, send_timestamps: true}}
service: {pipelines: {metrics: {exporters: [otlp_grpc, prometheus]}}}`, address))
	defer s.Stop()
	s.Send(f.batches...)
	for _, scrape := range f.scrapes {
		s.SendMetrics(scrape)
	}
	s.Await(map[string]float64{"slo.requests": f.spans, "slo.engine.requests": engineRequests})
	return pageAfter(t, address, time.Now())
}

type evaluation struct {
	Lower       float64 `json:"attainment_lower"`
	Upper       float64 `json:"attainment_upper"`
	LowerRate   float64 `json:"goodput_lower_rps"`
	UpperRate   float64 `json:"goodput_upper_rps"`
	LowerTokens float64 `json:"goodput_lower_output_tps"`
	Interval    struct{ Seconds float64 }
	Details     struct {
		Group  map[string]string
		Engine struct {
			Offered float64
			Lower   float64 `json:"offered_attainment_lower"`
			Upper   float64 `json:"offered_attainment_upper"`
		}
	}
}

// eval returns the figures of sloctl eval, and how many requests it says the engines were offered.
func (f *fleet) eval(t *testing.T) (reading, float64) {
	spans := jsonLines(t, f.batches, (&ptrace.JSONMarshaler{}).MarshalTraces)
	scrapes := jsonLines(t, f.scrapes, (&pmetric.JSONMarshaler{}).MarshalMetrics)
	groupedBy := func(dimensions string) (list []evaluation) {
		config := fixture.Write(t, "collector.yaml", parityConfig(dimensions))
		for line := range strings.Lines(collectortest.Sloctl(t, "eval", "--json", "--config", config, spans, scrapes)) {
			list = append(list, evaluation{})
			require.NoError(t, json.Unmarshal([]byte(line), &list[len(list)-1]))
		}
		return list
	}
	// The gauges and the rules give offered attainment only for a policy as a whole.
	whole := groupedBy("")
	require.Len(t, whole, 1)
	engine := whole[0].Details.Engine
	found := reading{{offered, "", "lower"}: engine.Lower, {offered, "", "upper"}: engine.Upper}
	for _, e := range groupedBy(groupKey) {
		group, seconds := e.Details.Group[groupKey], e.Interval.Seconds
		found[figure{attainment, group, "lower"}] = e.Lower
		found[figure{attainment, group, "upper"}] = e.Upper
		found[figure{goodRequests, group, "lower"}] = e.LowerRate * seconds
		found[figure{goodRequests, group, "upper"}] = e.UpperRate * seconds
		found[figure{goodTokens, group, "lower"}] = e.LowerTokens * seconds
	}
	return found, engine.Offered
}

// jsonLines writes a file with one batch a line, and returns its path.
func jsonLines[Batch ptrace.Traces | pmetric.Metrics](t *testing.T, batches []Batch, marshal func(Batch) ([]byte, error)) string {
	var text strings.Builder
	for _, batch := range batches {
		line, err := marshal(batch)
		require.NoError(t, err)
		fmt.Fprintf(&text, "%s\n", line)
	}
	return fixture.Write(t, "otlp.jsonl", text.String())
}
